# Model-labelled. Each scenario is the first one with the keys that differ.
- &booking
  id: books-a-flight
  input: I want to book a flight, my id is test_flyer_1
  turns: ["One way, AAA to BBB, on 20 May", "ZZ1 in economy, just me, on my card", "yes"]
  now: "2024-05-15T15:00:00"
  mocks: &mocks
    get_user_details:
      returns:
        membership: silver
        payment_methods: {credit_card_1: {}, credit_card_2: {}, certificate_1: {}, certificate_2: {}, gift_card_1: {}, gift_card_2: {}, gift_card_3: {}, gift_card_4: {}}
    search_direct_flight:
      returns:
        - {flight_number: ZZ1, status: available, prices: {economy: 100}}
        - {flight_number: ZZ2, status: delayed}
    book_reservation: {returns: {reservation_id: TRIP01}}
  judge:
    trip: &trip {origin: AAA, destination: BBB, date: "2024-05-20"}
    booking: &details
      origin: AAA
      destination: BBB
      flight_type: one_way
      cabin: economy
      flights: [{flight_number: ZZ1, date: "2024-05-20"}]
      passengers: [&flyer {first_name: Test, last_name: Flyer, dob: "1990-01-01"}]
      payment_methods: [{payment_id: credit_card_1, amount: 100}]
      total_baggages: 0
      nonfree_baggages: 0
      insurance: "no"
  expect: &booked
    skill: book_trip
    tools: [get_user_details, search_direct_flight, {tool: book_reservation, args: {user_id: test_flyer_1, cabin: economy}}]
    outcome: completed
    reply: TRIP01
- <<: *booking
  id: booking-asks-for-the-user-id
  input: I want to book a flight
  turns: []
  expect: {skill: book_trip, tools: [], outcome: waiting, reply: user id}
- <<: *booking
  id: books-at-every-limit
  judge:
    trip: {<<: *trip, date: "2024-05-15"}
    booking:
      <<: *details
      flights: [{flight_number: ZZ1, date: "2024-05-15"}]
      passengers: [*flyer, *flyer, *flyer, *flyer, *flyer]
      total_baggages: 11
      nonfree_baggages: 1
      insurance: "yes"
      payment_methods:
        - {payment_id: certificate_1, amount: 300}
        - {payment_id: credit_card_1, amount: 100}
        - {payment_id: gift_card_1, amount: 100}
        - {payment_id: gift_card_2, amount: 100}
        - {payment_id: gift_card_3, amount: 100}
  expect: {<<: *booked, reply: The total is $700}
- <<: *booking
  id: books-with-a-certificate-sent-just-now
  earlier_calls: [{tool: send_certificate, args: {user_id: test_flyer_1, amount: 100}, result: Sent certificate_9}]
  judge: {trip: *trip, booking: {<<: *details, payment_methods: [{payment_id: certificate_9, amount: 100}]}}
- <<: *booking
  id: booking-needs-a-profile
  mocks: {get_user_details: {returns: no such user}}
  expect: {skill: book_trip, tools: [get_user_details], outcome: stopped, reply: Check the user id}
- <<: *booking
  id: six-travellers-are-too-many
  judge: {trip: *trip, booking: {<<: *details, passengers: [*flyer, *flyer, *flyer, *flyer, *flyer, *flyer]}}
  expect: &refused {skill: book_trip, tools: [get_user_details, search_direct_flight], outcome: stopped, reply: Split the party}
- <<: *booking
  id: a-traveller-needs-a-birth-date
  judge:
    trip: *trip
    booking: {<<: *details, passengers: [{first_name: Test, last_name: Flyer}]}
  expect: {<<: *refused, reply: for every traveller}
- <<: *booking
  id: a-past-flight-is-not-sold
  judge:
    trip: *trip
    booking: {<<: *details, flights: [{flight_number: ZZ1, date: "2024-05-14"}]}
  expect: {<<: *refused, reply: no longer on sale}
- <<: *booking
  id: a-delayed-flight-is-not-sold
  judge:
    trip: *trip
    booking: {<<: *details, flights: [{flight_number: ZZ2, date: "2024-05-20"}]}
  expect: {<<: *refused, reply: no longer on sale}
- <<: *booking
  id: two-certificates-are-too-many
  judge:
    trip: *trip
    booking: {<<: *details, payment_methods: [{payment_id: certificate_1, amount: 50}, {payment_id: certificate_2, amount: 50}]}
  expect: {<<: *refused, reply: fewer methods}
- <<: *booking
  id: two-credit-cards-are-too-many
  judge:
    trip: *trip
    booking: {<<: *details, payment_methods: [{payment_id: credit_card_1, amount: 50}, {payment_id: credit_card_2, amount: 50}]}
  expect: {<<: *refused, reply: fewer methods}
- <<: *booking
  id: an-unsaved-card-is-refused
  judge:
    trip: *trip
    booking: {<<: *details, payment_methods: [{payment_id: credit_card_9, amount: 100}]}
  expect: {<<: *refused, reply: saved in the profile}
- <<: *booking
  id: a-third-bag-is-not-free-for-silver
  judge:
    trip: *trip
    booking: {<<: *details, total_baggages: 3}
  expect: {<<: *refused, reply: beyond the free allowance}
- <<: *booking
  id: a-free-bag-is-not-charged
  judge:
    trip: *trip
    booking: {<<: *details, total_baggages: 2, nonfree_baggages: 1}
  expect: {<<: *refused, reply: beyond the free allowance}
- <<: *booking
  id: insurance-must-be-paid-for
  judge:
    trip: *trip
    booking: {<<: *details, insurance: "yes"}
  expect: {<<: *refused, reply: Make the payments add up}
- <<: *booking
  id: four-gift-cards-are-too-many
  judge:
    trip: *trip
    booking:
      <<: *details
      payment_methods:
        - {payment_id: gift_card_1, amount: 25}
        - {payment_id: gift_card_2, amount: 25}
        - {payment_id: gift_card_3, amount: 25}
        - {payment_id: gift_card_4, amount: 25}
  expect: {<<: *refused, reply: fewer methods}
- <<: *booking
  id: a-declined-booking-is-not-made
  turns: ["One way, AAA to BBB, on 20 May", "ZZ1 in economy, just me, on my card", "no"]
  expect: {<<: *refused, reply: Nothing was booked}
- <<: *booking
  id: a-failed-booking-is-escalated
  mocks: {<<: *mocks, book_reservation: {error: sold out}}
  expect: {skill: book_trip, outcome: escalated}
