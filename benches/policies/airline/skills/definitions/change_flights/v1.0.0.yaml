name: change_flights
description: Moves a reservation to other flights or another cabin. Use when a customer wants to rebook, upgrade or downgrade. Not for bags or names.
triggers:
  keywords: [change my flight, upgrade, downgrade, rebook]
  examples: [I need to change my flight to a later day, Please upgrade us to business class, Move my return to the evening departure]
  exclusions: [new reservation]
next_skills: [add_bags, compensate]
inputs: []
steps:
  - {id: ask_user_id, type: ask, message: "What is your user id?", output_key: user_id, pattern: '[a-z]+_[a-z]+_\d+'}
  - {id: ask_reservation_id, type: ask, message: "Which reservation is it?", output_key: reservation_id, pattern: '\b[A-Z0-9]{6}\b'}
  # Optional, with a guard on its result, so that one reading serves several changes.
  - id: read_reservation
    type: tool_call
    tool: get_reservation_details
    input_mapping: {reservation_id: reservation_id}
    optional: true
    output_key: reservation
  - id: reservation_was_read
    type: reply
    condition: >-
      result('get_reservation_details', reservation_id=reservation_id).cabin is defined
      or any(booked.result.reservation_id == reservation_id for booked in calls('book_reservation'))
    on_fail: I need the reservation before I can change it. Check its id, so that I can read it with get_reservation_details.
    message: I have the reservation.
  - id: ask_change
    type: ask
    message: Which flights and cabin would you like, and which card should pay or receive the difference?
    output_key: change_words
  - id: change
    type: llm_judge
    prompt: >-
      List every flight of the trip after this change, kept ones included: "{{change_words}}".
      The reservation is {{reservation if reservation is defined else 'the one just booked'}}.
    output_key: change
    schema:
      type: object
      required: [cabin, flights, payment_id]
      properties:
        cabin: {enum: [basic_economy, economy, business]}
        flights:
          type: array
          items: {type: object, required: [flight_number, date], properties: {flight_number: {type: string}, date: {type: string}}}
        payment_id: {type: string}
  # `current` is the latest change if there was one: a reading may be older, and the tool's answer repeats the old cabin.
  - id: basic_economy_keeps_its_flights
    type: reply
    condition: >-
      all(current.cabin != 'basic_economy'
          or len(change.flights) == len(current.flights)
             and all([flight.flight_number, flight.date] in [[kept.flight_number, kept.date] for kept in change.flights]
                     for flight in current.flights)
          for read in calls('get_reservation_details', reservation_id=reservation_id)
          for changes in [calls('update_reservation_flights', reservation_id=reservation_id)]
          for current in [changes[-1].args if changes else read.result])
    on_fail: A basic economy ticket stays on its flights. Change only the cabin, and keep every flight as it is.
    message: The fare allows this change.
  # The call names no airports. `legs` has them for each flight that the reservation or a search showed, and the rule
  # waits until that is all of them.
  - id: route_and_trip_type_unchanged
    type: reply
    condition: >-
      all(any(flight.flight_number not in [leg.flight_number for leg in legs] for flight in change.flights)
          or any(leg.origin == read.result.origin for leg in legs)
             and any(leg.destination == read.result.destination for leg in legs)
             and any(leg.destination == read.result.origin for leg in legs)
                 == (read.result.flight_type == 'round_trip' or read.result.origin == read.result.destination)
          for read in calls('get_reservation_details', reservation_id=reservation_id)
          for numbers in [[flight.flight_number for flight in change.flights]]
          for legs in [[leg
                        for source in [read.result.flights,
                                       [offer for search in calls('search_direct_flight') for offer in search.result],
                                       [offer for search in calls('search_onestop_flight') for pair in search.result for offer in pair]]
                        for leg in source if leg.flight_number in numbers]])
    on_fail: The trip must keep its origin, its destination and its type. List every flight of such a trip, kept ones included.
    message: The route stays the same.
  # A flight that is kept may be in the past.
  - id: new_flights_on_sale
    type: reply
    condition: >-
      all(flight.date >= today()
          and all(offer.status == 'available'
                  for search in calls('search_direct_flight', date=flight.date)
                  for offer in search.result if offer.flight_number == flight.flight_number)
          for read in calls('get_reservation_details', reservation_id=reservation_id)
          for flight in change.flights
          if [flight.flight_number, flight.date] not in [[kept.flight_number, kept.date] for kept in read.result.flights])
    on_fail: One of the new flights is no longer on sale. Choose a flight that a search shows as available.
    message: The flights are on sale.
  - id: change_paid_by_card
    type: reply
    condition: not starts_with(change.payment_id, 'certificate')
    on_fail: A certificate cannot settle a change. Choose one credit card or gift card.
    message: The difference in fare goes to {{change.payment_id}}. Flights that you keep in the same cabin keep their price.
  - id: change_confirmed
    type: confirm
    message: Shall I put {{reservation_id}} on {{change.flights}}, all in {{change.cabin}}?
    on_fail: The reservation is unchanged.
  - id: update_flights
    type: tool_call
    tool: update_reservation_flights
    input_mapping: {reservation_id: reservation_id, cabin: change.cabin, flights: change.flights, payment_id: change.payment_id}
    output_key: updated
  - {id: report, type: reply, message: The reservation is updated.}
fallback: {on_tool_failure: reply_and_escalate}
