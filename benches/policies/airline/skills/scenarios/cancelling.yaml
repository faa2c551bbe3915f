# Model-labelled. Each scenario is the first one of its skill with the keys that differ.
- &cancel
  id: cancels-at-the-end-of-the-grace-period
  input: I am test_flyer_1, please cancel TRIP01
  turns: [My plans changed, "yes"]
  now: "2024-05-11T09:00:00"
  mocks: &mocks
    get_user_details: {returns: {membership: regular}}
    get_reservation_details:
      returns: &reservation
        cabin: economy
        insurance: "no"
        created_at: "2024-05-10T09:00:00"
        flights:
          - {flight_number: ZZ1, date: "2024-05-20", origin: AAA, destination: BBB}
          - {flight_number: ZZ2, date: "2024-05-25", origin: BBB, destination: AAA}
        passengers: [{}, {}]
  judge: &plans {reason: change_of_plan, resolve: undecided}
  expect: &cancelled
    skill: cancel_trip
    tools: [get_reservation_details, {tool: cancel_reservation, args: {reservation_id: TRIP01}}]
    outcome: completed
- &late
  <<: *cancel
  id: a-second-later-is-too-late
  now: "2024-05-11T09:00:01"
  expect: &stands {skill: cancel_trip, tools: [get_reservation_details], outcome: stopped, reply: has to stand}
- <<: *cancel
  id: cancelling-asks-for-the-user-id
  input: Please cancel TRIP01
  turns: []
  expect: {skill: cancel_trip, tools: [], outcome: waiting, reply: user id}
- <<: *cancel
  id: business-cancels-on-the-day-of-travel
  now: "2024-05-20T06:00:00"
  mocks: &business {<<: *mocks, get_reservation_details: {returns: {<<: *reservation, cabin: business}}}
- <<: *cancel
  id: a-trip-that-has-begun-needs-a-person
  now: "2024-05-21T06:00:00"
  mocks: *business
  expect: {<<: *stands, reply: transfer to a human}
- <<: *late
  id: an-upgrade-to-business-counts
  earlier_calls: [{tool: update_reservation_flights, args: {reservation_id: TRIP01, cabin: business}, result: {}}]
  expect: *cancelled
- <<: *late
  id: insurance-does-not-cover-a-change-of-plan
  mocks: &insured {<<: *mocks, get_reservation_details: {returns: {<<: *reservation, insurance: "yes"}}}
- <<: *late
  id: insurance-covers-illness
  mocks: *insured
  judge: {<<: *plans, reason: health}
  expect: *cancelled
- <<: *late
  id: illness-without-insurance-is-not-covered
  judge: {<<: *plans, reason: health}
- <<: *late
  id: the-airline-cancelled-the-return
  mocks: {<<: *mocks, search_direct_flight: {returns: [{flight_number: ZZ1}]}}
  judge: {<<: *plans, reason: airline_cancelled}
  expect: {<<: *cancelled, tools: [get_reservation_details, search_direct_flight, search_direct_flight, cancel_reservation]}
- <<: *late
  id: flights-still-on-sale-were-not-cancelled
  mocks: {<<: *mocks, search_direct_flight: {returns: [{flight_number: ZZ1}, {flight_number: ZZ2}]}}
  judge: {<<: *plans, reason: airline_cancelled}
  expect: {<<: *stands, tools: [get_reservation_details, search_direct_flight, search_direct_flight]}
- <<: *cancel
  id: a-booking-made-just-now-needs-no-reading
  earlier_calls: [{tool: book_reservation, args: {}, result: {reservation_id: TRIP01}}]
  expect: {<<: *cancelled, tools: [cancel_reservation]}
- <<: *cancel
  id: a-customer-who-has-agreed-is-not-asked-again
  turns: ["My plans changed. I know the terms, and yes, go ahead"]
  judge: {<<: *plans, resolve: agreed}
- <<: *cancel
  id: a-declined-cancellation-is-not-made
  turns: [My plans changed, "no"]
  expect: {<<: *stands, reply: The reservation stands}
- <<: *cancel
  id: a-failed-cancellation-is-escalated
  mocks: {<<: *mocks, cancel_reservation: {error: unavailable}}
  expect: {<<: *cancelled, outcome: escalated}

- &compensate
  id: a-cancelled-flight-earns-100-a-traveller
  input: I am test_flyer_1 and I want compensation for TRIP01
  mocks: *insured
  judge: {complaint: cancelled}
  expect: &sent
    skill: compensate
    tools: [get_reservation_details, get_user_details, {tool: send_certificate, args: {user_id: test_flyer_1, amount: 200}}]
    outcome: completed
- <<: *compensate
  id: business-earns-compensation
  mocks: *business
- <<: *compensate
  id: silver-earns-compensation
  mocks: {<<: *mocks, get_user_details: {returns: {membership: silver}}}
- <<: *compensate
  id: a-regular-uninsured-economy-customer-gets-none
  mocks: *mocks
  expect: &not_sent {skill: compensate, tools: [get_reservation_details, get_user_details], outcome: stopped, reply: only apologise}
- <<: *compensate
  id: a-delay-alone-earns-nothing
  judge: {complaint: delayed}
  expect: {<<: *not_sent, reply: Do that first}
- <<: *compensate
  id: a-delay-earns-50-a-traveller-after-cancelling
  earlier_calls: [{tool: cancel_reservation, args: {reservation_id: TRIP01}, result: {}}]
  judge: {complaint: delayed}
  expect: {<<: *sent, tools: [get_reservation_details, get_user_details, {tool: send_certificate, args: {amount: 100}}]}
- <<: *compensate
  id: other-complaints-earn-nothing
  judge: {complaint: neither}
  expect: {<<: *not_sent, tools: [], reply: Tell me if}
- <<: *compensate
  id: a-failed-certificate-is-escalated
  mocks: {<<: *insured, send_certificate: {error: unavailable}}
  expect: {<<: *sent, outcome: escalated}
