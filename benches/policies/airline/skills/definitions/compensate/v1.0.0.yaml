name: compensate
description: Sends a travel certificate for a cancelled or delayed flight. Use when a customer complains and asks for compensation. Not to be offered unasked.
triggers:
  keywords: [compensation, compensate, voucher]
  examples: [I want compensation for the delay, Your airline ruined my day and should compensate me, Do I get a voucher for this disruption?]
  exclusions: [pay with my voucher]
inputs: []
params:
  per_passenger: {cancelled: 100, delayed: 50}
steps:
  - {id: ask_user_id, type: ask, message: "What is your user id?", output_key: user_id, pattern: '[a-z]+_[a-z]+_\d+'}
  - {id: ask_reservation_id, type: ask, message: "Which reservation is it?", output_key: reservation_id, pattern: '\b[A-Z0-9]{6}\b'}
  - id: complaint
    type: llm_judge
    prompt: "Does the customer ask to be compensated for a cancelled flight, for a delayed one, or for neither? {{input}}"
    choices: [cancelled, delayed, neither]
    output_key: complaint
  - id: compensation_was_asked_for
    type: tool_call
    condition: complaint != 'neither'
    on_fail: I am sorry about that. Tell me if a flight was cancelled or delayed and what you would like me to do.
    tool: get_reservation_details
    input_mapping: {reservation_id: reservation_id}
    output_key: reservation
  # Only a customer with neither insurance nor a business ticket needs the membership looked up.
  - {id: read_profile, type: tool_call, tool: get_user_details, input_mapping: {user_id: user_id}, optional: true, output_key: profile}
  - id: eligible_for_compensation
    type: reply
    condition: >-
      reservation.insurance == 'yes' or reservation.cabin == 'business'
      or any(read.result.membership in ['silver', 'gold'] for read in calls('get_user_details', user_id=user_id))
      or any(change.args.cabin == 'business' for change in calls('update_reservation_flights', reservation_id=reservation_id))
    on_fail: I can only apologise. A certificate takes insurance, a business ticket, or a silver or gold membership shown by get_user_details.
    message: I am sorry about your flight.
  - id: was_cancelled
    type: condition
    condition: complaint == 'cancelled'
    then:
      - id: certificate_for_cancellation
        type: tool_call
        tool: send_certificate
        input_mapping: {user_id: user_id, amount: params.per_passenger.cancelled * len(reservation.passengers)}
        output_key: sent
    else:
      - id: delay_needs_change_or_cancellation
        type: tool_call
        condition: >-
          calls('update_reservation_flights', reservation_id=reservation_id) != []
          or calls('cancel_reservation', reservation_id=reservation_id) != []
        on_fail: A delay earns a certificate only once the reservation has been changed or cancelled. Do that first, if it is wanted.
        tool: send_certificate
        input_mapping: {user_id: user_id, amount: params.per_passenger.delayed * len(reservation.passengers)}
        output_key: sent
  - {id: report, type: reply, message: The certificate is in your profile.}
fallback: {on_tool_failure: reply_and_escalate}
