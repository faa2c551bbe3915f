name: book_trip
description: Makes a new flight reservation. Use when a customer wants to buy tickets. Not for a trip that is already booked.
triggers:
  keywords: [book a flight, buy a ticket, new reservation]
  examples: [I want to book a flight to Denver, Can I buy a ticket for next week?, Reserve two seats to Boston for me]
  exclusions: [cancel]
inputs: []
params:
  max_passengers: 5
  max_certificates: 1
  max_credit_cards: 1
  max_gift_cards: 3
  bag_fee: 50
  insurance_fee: 30
  free_bags:
    regular: {basic_economy: 0, economy: 1, business: 2}
    silver: {basic_economy: 1, economy: 2, business: 3}
    gold: {basic_economy: 2, economy: 3, business: 3}
steps:
  - {id: ask_user_id, type: ask, message: "What is your user id?", output_key: user_id, pattern: '[a-z]+_[a-z]+_\d+'}
  # The policy demands no lookup here, so the guards below hold an agent only to what it has read.
  - {id: read_profile, type: tool_call, tool: get_user_details, input_mapping: {user_id: user_id}, optional: true, output_key: profile}
  - id: profile_exists
    type: reply
    condition: all(read.result.membership is defined for read in calls('get_user_details', user_id=user_id))
    on_fail: I cannot find that profile. Check the user id.
    message: I have your profile.
  - {id: ask_trip, type: ask, message: "One way or round trip, from where to where, and on what day?", output_key: trip_words}
  - id: trip
    type: llm_judge
    prompt: "Give the airport codes and the ISO date of the outward journey in: {{trip_words}}"
    output_key: trip
    schema:
      type: object
      required: [origin, destination, date]
      properties: {origin: {type: string}, destination: {type: string}, date: {type: string}}
  - id: search
    type: tool_call
    tool: search_direct_flight
    input_mapping: {origin: trip.origin, destination: trip.destination, date: trip.date}
    optional: true
    output_key: offers
  - id: ask_details
    type: ask
    message: >-
      These flights are on sale: {{offers if offers is defined else []}}. Tell me the flights and the cabin, each traveller's
      name and birth date, how many bags, and how you will pay. Would you like insurance, at ${{params.insurance_fee}} a
      traveller? It refunds a trip that illness or weather prevents.
    output_key: detail_words
  - id: booking
    type: llm_judge
    prompt: >-
      Fill in the booking from "{{trip_words}}" and "{{detail_words}}". The customer's profile is
      {{profile if profile is defined else 'unread'}}. Free bags for each traveller are {{params.free_bags}}, and each
      further bag costs ${{params.bag_fee}}.
    output_key: booking
    schema:
      type: object
      required: [origin, destination, flight_type, cabin, flights, passengers, payment_methods, total_baggages, nonfree_baggages, insurance]
      properties:
        origin: {type: string}
        destination: {type: string}
        flight_type: {enum: [one_way, round_trip]}
        cabin: {enum: [basic_economy, economy, business]}
        flights:
          type: array
          items: {type: object, required: [flight_number, date], properties: {flight_number: {type: string}, date: {type: string}}}
        passengers:
          type: array
          items: {type: object, properties: {first_name: {type: string}, last_name: {type: string}, dob: {type: string}}}
        payment_methods:
          type: array
          items: {type: object, required: [payment_id, amount], properties: {payment_id: {type: string}, amount: {type: number}}}
        total_baggages: {type: number}
        nonfree_baggages: {type: number}
        insurance: {enum: ["yes", "no"]}
  - id: passenger_limit
    type: reply
    condition: len(booking.passengers) <= params.max_passengers
    on_fail: A reservation holds up to {{params.max_passengers}} travellers. Split the party over several reservations.
    message: The party fits in one reservation.
  - id: passengers_identified
    type: reply
    condition: all(person.first_name is defined and person.last_name is defined and person.dob is defined for person in booking.passengers)
    on_fail: Give a first name, a last name and a birth date for every traveller.
    message: I have every traveller's details.
  # A search lists only what is on sale. A flight that no search showed is left for the booking tool to refuse.
  - id: flights_on_sale
    type: reply
    condition: >-
      all(flight.date >= today() for flight in booking.flights)
      and all(offer.status == 'available'
              for flight in booking.flights
              for search in calls('search_direct_flight', date=flight.date)
              for offer in search.result if offer.flight_number == flight.flight_number)
    on_fail: One of those flights is no longer on sale. Choose a flight that a search shows as available.
    message: The flights are on sale.
  - id: payment_method_limits
    type: reply
    condition: >-
      len(part for part in booking.payment_methods if starts_with(part.payment_id, 'certificate')) <= params.max_certificates
      and len(part for part in booking.payment_methods if starts_with(part.payment_id, 'credit_card')) <= params.max_credit_cards
      and len(part for part in booking.payment_methods if starts_with(part.payment_id, 'gift_card')) <= params.max_gift_cards
    on_fail: >-
      Pay with fewer methods: up to {{params.max_certificates}} certificate, {{params.max_credit_cards}} credit card and
      {{params.max_gift_cards}} gift cards.
    message: That mix of payment methods is accepted. Whatever is left on a certificate is lost.
  # A certificate that was sent after the profile was read is named only in the answer of send_certificate.
  - id: payment_methods_in_profile
    type: reply
    condition: >-
      all(calls('get_user_details', user_id=user_id) == []
          or part.payment_id in result('get_user_details', user_id=user_id).payment_methods
          or any(part.payment_id in sent.result for sent in calls('send_certificate', user_id=user_id))
          for part in booking.payment_methods)
    on_fail: Pay only with methods that are saved in the profile.
    message: The payment methods are in your profile.
  - id: bags_charged_by_allowance
    type: reply
    condition: >-
      any(booking.nonfree_baggages == max(0, booking.total_baggages - len(booking.passengers) * tier[booking.cabin])
          for profiles in [calls('get_user_details', user_id=user_id)]
          for tiers in [[params.free_bags[profiles[-1].result.membership]] if profiles else values(params.free_bags)]
          for tier in tiers)
    on_fail: Charge for exactly the bags beyond the free allowance of this membership and cabin.
    message: "Bags to pay for: {{booking.nonfree_baggages}}."
  # `fares` holds, for each flight, the prices that direct searches quoted. With one missing, the total cannot be worked out.
  - id: payments_match_price
    type: reply
    condition: >-
      all([] in fares
          or sum(part.amount for part in booking.payment_methods)
             == len(booking.passengers) * (sum(quotes[-1] for quotes in fares) + (params.insurance_fee if booking.insurance == 'yes' else 0))
                + booking.nonfree_baggages * params.bag_fee
          for fares in [[[offer.prices[booking.cabin]
                          for search in calls('search_direct_flight', date=flight.date)
                          for offer in search.result if offer.flight_number == flight.flight_number]
                         for flight in booking.flights]])
    on_fail: >-
      Make the payments add up to every traveller's fares, plus ${{params.insurance_fee}} each if insured, plus
      ${{params.bag_fee}} for each paid bag.
    message: The total is ${{sum(part.amount for part in booking.payment_methods)}}.
  - {id: booking_confirmed, type: confirm, message: "Shall I book this? {{booking}}", on_fail: Nothing was booked.}
  - id: book
    type: tool_call
    tool: book_reservation
    input_mapping:
      user_id: user_id
      origin: booking.origin
      destination: booking.destination
      flight_type: booking.flight_type
      cabin: booking.cabin
      flights: booking.flights
      passengers: booking.passengers
      payment_methods: booking.payment_methods
      total_baggages: booking.total_baggages
      nonfree_baggages: booking.nonfree_baggages
      insurance: booking.insurance
    output_key: booked
  - {id: report, type: reply, message: "You are booked, under {{booked.reservation_id}}."}
fallback: {on_tool_failure: reply_and_escalate}
