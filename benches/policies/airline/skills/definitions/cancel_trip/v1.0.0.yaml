name: cancel_trip
description: Cancels a whole reservation and refunds it. Use when a customer will not travel. Not for a trip that has begun.
triggers:
  keywords: [cancel, call off, not travelling]
  examples: [Please cancel my trip, I have to call off my journey and want my money back, We are not travelling after all]
  exclusions: [compensation]
next_skills: [hand_over, compensate]
inputs: []
params: {grace_hours: 24}
steps:
  - {id: ask_user_id, type: ask, message: "What is your user id?", output_key: user_id, pattern: '[a-z]+_[a-z]+_\d+'}
  - {id: ask_reservation_id, type: ask, message: "Which reservation is it?", output_key: reservation_id, pattern: '\b[A-Z0-9]{6}\b'}
  - {id: ask_reason, type: ask, message: "Why are you cancelling?", output_key: reason_words}
  - id: reason
    type: llm_judge
    prompt: "Why is the customer cancelling? {{reason_words}}"
    choices: [change_of_plan, airline_cancelled, health, weather, other]
    output_key: reason
  # The policy's list of what needs an explicit yes leaves out cancelling, so a yes given earlier will do.
  - id: resolve
    type: llm_judge
    prompt: "Has the customer already said yes to cancelling this reservation, knowing the terms? {{reason_words}}"
    choices: [agreed, undecided]
    output_key: resolve
  # What was booked in this conversation is still within the grace period, and has not flown.
  - id: booked_earlier
    type: condition
    condition: all(booked.result.reservation_id != reservation_id for booked in calls('book_reservation'))
    then:
      - {id: read_reservation, type: tool_call, tool: get_reservation_details, input_mapping: {reservation_id: reservation_id}, output_key: reservation}
      - id: no_segment_flown
        type: reply
        condition: all(flight.date >= today() for flight in reservation.flights)
        on_fail: Part of this trip is in the past, so I cannot cancel it. Ask for a transfer to a human agent.
        message: The trip has not begun.
      - id: airline_blamed
        type: condition
        condition: reason == 'airline_cancelled'
        then:
          - id: each_flight
            type: for_each
            items: reservation.flights
            as: segment
            steps:
              - id: search_segment
                type: tool_call
                tool: search_direct_flight
                input_mapping: {origin: segment.origin, destination: segment.destination, date: segment.date}
                optional: true
                output_key: offers
      # No tool gives a flight's status, but one that the airline cancelled is missing from a search of its route and day.
      # The cabin is that of the latest change, if there was one.
      - id: cancellation_allowed
        type: reply
        condition: >-
          hours_since(reservation.created_at) <= params.grace_hours
          or any((changes[-1].args.cabin if changes else reservation.cabin) == 'business'
                 for changes in [calls('update_reservation_flights', reservation_id=reservation_id)])
          or reservation.insurance == 'yes' and reason in ['health', 'weather']
          or any(flight.flight_number not in [offer.flight_number for offer in search.result]
                 for flight in reservation.flights
                 for search in calls('search_direct_flight', origin=flight.origin, destination=flight.destination, date=flight.date))
             and reason == 'airline_cancelled'
        on_fail: >-
          This reservation has to stand. After {{params.grace_hours}} hours, cancelling takes a business ticket, insurance with
          a health or weather reason, or a flight that the airline cancelled, which search_direct_flight then no longer lists.
        message: The reservation can be cancelled.
  - id: cancellation_confirmed
    type: confirm
    condition: resolve == 'undecided'
    message: Shall I cancel all of {{reservation_id}}?
    on_fail: The reservation stands.
  - {id: cancel, type: tool_call, tool: cancel_reservation, input_mapping: {reservation_id: reservation_id}, output_key: cancelled}
  - {id: report, type: reply, message: It is cancelled. The money returns the way you paid in five to seven working days.}
fallback: {on_tool_failure: reply_and_escalate}
