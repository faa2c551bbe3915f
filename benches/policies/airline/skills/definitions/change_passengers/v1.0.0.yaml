name: change_passengers
description: Corrects or replaces the travellers on a reservation. Use when a name or birth date must change. Not for adding or removing a traveller.
triggers:
  keywords: [passenger name, misspelt, date of birth]
  examples: [The passenger name on my ticket is wrong, My sister will travel instead of me, Fix the date of birth for my son]
  exclusions: [new reservation]
inputs: []
steps:
  - {id: ask_user_id, type: ask, message: "What is your user id?", output_key: user_id, pattern: '[a-z]+_[a-z]+_\d+'}
  - {id: ask_reservation_id, type: ask, message: "Which reservation is it?", output_key: reservation_id, pattern: '\b[A-Z0-9]{6}\b'}
  # The policy demands no lookup here, so the guards below hold an agent only to what it has read.
  - id: read_reservation
    type: tool_call
    tool: get_reservation_details
    input_mapping: {reservation_id: reservation_id}
    optional: true
    output_key: reservation
  - id: reservation_exists
    type: reply
    condition: all(read.result.cabin is defined for read in calls('get_reservation_details', reservation_id=reservation_id))
    on_fail: I cannot find that reservation. Check its id.
    message: I have the reservation.
  - {id: ask_passengers, type: ask, message: "Who is travelling? Give names and birth dates.", output_key: passenger_words}
  - id: change
    type: llm_judge
    prompt: >-
      List every traveller after this change: "{{passenger_words}}".
      The reservation is {{reservation if reservation is defined else 'unread'}}.
    output_key: change
    schema:
      type: object
      required: [passengers]
      properties:
        passengers:
          type: array
          items: {type: object, properties: {first_name: {type: string}, last_name: {type: string}, dob: {type: string}}}
  - id: passenger_count_unchanged
    type: reply
    condition: all(len(change.passengers) == len(read.result.passengers) for read in calls('get_reservation_details', reservation_id=reservation_id))
    on_fail: The number of travellers is fixed, and a colleague could not change it either. Replace or correct travellers one for one.
    message: The party stays the same size.
  - id: passengers_confirmed
    type: confirm
    message: Shall I set the travellers on {{reservation_id}} to {{change.passengers}}?
    on_fail: The travellers are unchanged.
  - id: update_passengers
    type: tool_call
    tool: update_reservation_passengers
    input_mapping: {reservation_id: reservation_id, passengers: change.passengers}
    output_key: updated
  - {id: report, type: reply, message: The travellers are updated.}
fallback: {on_tool_failure: reply_and_escalate}
