# Model-labelled. Each scenario is the first one of its skill with the keys that differ.
- &flights
  id: moves-a-flight
  input: I am test_flyer_1 and need to change my flight on TRIP01
  turns: ["Out a day later, on my card", "yes"]
  now: "2024-05-15T15:00:00"
  mocks: &mocks
    get_user_details: {returns: {membership: silver}}
    get_reservation_details:
      returns: &reservation
        user_id: test_flyer_1
        origin: AAA
        destination: BBB
        flight_type: round_trip
        cabin: economy
        flights:
          - &out {flight_number: ZZ1, date: "2024-05-20", origin: AAA, destination: BBB}
          - &back {flight_number: ZZ2, date: "2024-05-25", origin: BBB, destination: AAA}
        passengers: [&flyer {first_name: Test, last_name: Flyer, dob: "1990-01-01"}]
        total_baggages: 1
        nonfree_baggages: 0
  judge:
    change: &change {cabin: economy, flights: [{flight_number: ZZ1, date: "2024-05-21"}, *back], payment_id: credit_card_1}
  expect: &moved
    skill: change_flights
    tools: [get_reservation_details, {tool: update_reservation_flights, args: {reservation_id: TRIP01, payment_id: credit_card_1}}]
    outcome: completed
- <<: *flights
  id: moving-asks-for-the-user-id
  input: I need to change my flight on TRIP01
  turns: []
  expect: {skill: change_flights, tools: [], outcome: waiting, reply: user id}
- <<: *flights
  id: basic-economy-cannot-move
  mocks: &basic {get_reservation_details: {returns: {<<: *reservation, cabin: basic_economy}}}
  expect: &not_moved {skill: change_flights, tools: [get_reservation_details], outcome: stopped, reply: stays on its flights}
- <<: *flights
  id: basic-economy-can-upgrade
  mocks: *basic
  judge: {change: {<<: *change, flights: [*out, *back]}}
- <<: *flights
  id: basic-economy-can-move-after-an-upgrade
  mocks: *basic
  earlier_calls: [{tool: update_reservation_flights, args: {reservation_id: TRIP01, cabin: economy, flights: [*out, *back]}, result: {}}]
- <<: *flights
  id: a-round-trip-keeps-its-return
  judge: {change: {<<: *change, flights: [*out]}}
  expect: {<<: *not_moved, reply: must keep its origin}
- <<: *flights
  id: the-destination-cannot-change
  earlier_calls: [{tool: search_direct_flight, args: {}, result: [{flight_number: ZZ3, origin: AAA, destination: CCC}]}]
  judge: {change: {<<: *change, flights: [{flight_number: ZZ3, date: "2024-05-20"}, *back]}}
  expect: {<<: *not_moved, reply: must keep its origin}
- <<: *flights
  id: a-stop-on-the-way-keeps-the-route
  earlier_calls:
    - tool: search_onestop_flight
      args: {}
      result: [[{flight_number: ZZ3, origin: AAA, destination: CCC}, {flight_number: ZZ4, origin: CCC, destination: BBB}]]
  judge: {change: {<<: *change, flights: [{flight_number: ZZ3, date: "2024-05-20"}, {flight_number: ZZ4, date: "2024-05-20"}, *back]}}
- <<: *flights
  id: a-flown-segment-is-kept-beside-a-flight-of-today
  now: "2024-05-24T06:00:00"
  judge: {change: {<<: *change, flights: [*out, {flight_number: ZZ2, date: "2024-05-24"}]}}
- <<: *flights
  id: a-flight-cannot-move-into-the-past
  now: "2024-05-22T06:00:00"
  expect: {<<: *not_moved, reply: no longer on sale}
- <<: *flights
  id: a-delayed-flight-cannot-be-joined
  earlier_calls: [{tool: search_direct_flight, args: {date: "2024-05-21"}, result: [{<<: *out, status: delayed}]}]
  expect: {<<: *not_moved, reply: no longer on sale}
- <<: *flights
  id: a-certificate-cannot-pay-for-a-change
  judge: {change: {<<: *change, payment_id: certificate_1}}
  expect: {<<: *not_moved, reply: Choose one credit card}
- <<: *flights
  id: moving-needs-the-reservation
  mocks: &missing {get_reservation_details: {returns: no such reservation}}
  expect: {<<: *not_moved, reply: Check its id}
- <<: *flights
  id: a-declined-move-is-not-made
  turns: ["Out a day later, on my card", "no"]
  expect: {<<: *not_moved, reply: unchanged}
- <<: *flights
  id: a-failed-move-is-escalated
  mocks: {<<: *mocks, update_reservation_flights: {error: sold out}}
  expect: {<<: *moved, outcome: escalated}

- &bags
  id: adds-a-paid-bag
  input: I am test_flyer_1, add a checked bag to TRIP01
  turns: ["Three, on my card", "yes"]
  mocks: *mocks
  judge: {bags: &count {total: 3, paid: 1, payment_id: credit_card_1}}
  expect: &added
    skill: add_bags
    tools: [get_reservation_details, get_user_details, {tool: update_reservation_baggages, args: {total_baggages: 3, nonfree_baggages: 1}}]
    outcome: completed
- <<: *bags
  id: the-same-number-of-bags-is-no-removal
  judge: {bags: {<<: *count, total: 1, paid: 0}}
  expect: &added_free {<<: *added, tools: [get_reservation_details, get_user_details, update_reservation_baggages]}
- <<: *bags
  id: an-upgrade-raises-the-allowance
  earlier_calls: [{tool: update_reservation_flights, args: {reservation_id: TRIP01, cabin: business}, result: {}}]
  judge: {bags: {<<: *count, paid: 0}}
  expect: *added_free
- <<: *bags
  id: a-bag-cannot-be-removed
  judge: {bags: {<<: *count, total: 0, paid: 0}}
  expect: &not_added {skill: add_bags, tools: [get_reservation_details, get_user_details], outcome: stopped, reply: cannot be taken off}
- <<: *bags
  id: an-added-bag-is-not-given-away
  judge: {bags: {<<: *count, paid: 0}}
  expect: {<<: *not_added, reply: beyond the free allowance}
- <<: *bags
  id: an-added-bag-is-not-overcharged
  judge: {bags: {<<: *count, paid: 2}}
  expect: {<<: *not_added, reply: beyond the free allowance}
- <<: *bags
  id: bags-need-the-reservation
  mocks: *missing
  expect: {<<: *not_added, tools: [get_reservation_details], reply: Check its id}
- <<: *bags
  id: declined-bags-are-not-added
  turns: ["Three, on my card", "no"]
  expect: {<<: *not_added, reply: unchanged}
- <<: *bags
  id: failed-bags-are-escalated
  mocks: {<<: *mocks, update_reservation_baggages: {error: card declined}}
  expect: {<<: *added, outcome: escalated}

- &passengers
  id: corrects-a-name
  input: I am test_flyer_1, the passenger name on TRIP01 is wrong
  turns: ["It should be Flier", "yes"]
  mocks: *mocks
  judge: {change: {passengers: [&corrected {<<: *flyer, last_name: Flier}]}}
  expect: &renamed
    skill: change_passengers
    tools: [get_reservation_details, {tool: update_reservation_passengers, args: {passengers: [*corrected]}}]
    outcome: completed
- <<: *passengers
  id: renaming-asks-for-the-user-id
  input: The passenger name on TRIP01 is wrong
  turns: []
  expect: {skill: change_passengers, tools: [], outcome: waiting, reply: user id}
- <<: *passengers
  id: a-traveller-cannot-be-added
  judge: {change: {passengers: [*flyer, *corrected]}}
  expect: &not_renamed {skill: change_passengers, tools: [get_reservation_details], outcome: stopped, reply: one for one}
- <<: *passengers
  id: renaming-needs-the-reservation
  mocks: *missing
  expect: {<<: *not_renamed, reply: Check its id}
- <<: *passengers
  id: a-declined-name-is-not-set
  turns: ["It should be Flier", "no"]
  expect: {<<: *not_renamed, reply: unchanged}
- <<: *passengers
  id: a-failed-renaming-is-escalated
  mocks: {<<: *mocks, update_reservation_passengers: {error: unavailable}}
  expect: {<<: *renamed, outcome: escalated}
