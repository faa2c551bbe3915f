name: add_bags
description: Adds checked bags to a reservation. Use when a customer wants more luggage. Not for taking bags off or adding insurance, which nobody may do.
triggers:
  keywords: [checked bag, luggage, baggage, suitcase]
  examples: [Add a checked bag to my trip, I am bringing more luggage, Can I take one more suitcase?]
  exclusions: [lost luggage]
inputs: []
params:
  bag_fee: 50
  free_bags:
    regular: {basic_economy: 0, economy: 1, business: 2}
    silver: {basic_economy: 1, economy: 2, business: 3}
    gold: {basic_economy: 2, economy: 3, business: 3}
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
  - {id: read_profile, type: tool_call, tool: get_user_details, input_mapping: {user_id: user_id}, optional: true, output_key: profile}
  - {id: ask_bags, type: ask, message: "How many bags in all, and which card should pay for any extra?", output_key: bag_words}
  - id: bags
    type: llm_judge
    prompt: >-
      Count all the bags, and those to pay for, after this change: "{{bag_words}}". Free bags for each traveller are
      {{params.free_bags}}. The profile is {{profile if profile is defined else 'unread'}}, and the reservation
      {{reservation if reservation is defined else 'unread'}}.
    output_key: bags
    schema:
      type: object
      required: [total, paid, payment_id]
      properties: {total: {type: number}, paid: {type: number}, payment_id: {type: string}}
  - id: bags_never_removed
    type: reply
    condition: >-
      all(bags.total >= earlier.result.total_baggages
          for source in [calls('get_reservation_details', reservation_id=reservation_id),
                         calls('update_reservation_baggages', reservation_id=reservation_id)]
          for earlier in source)
    on_fail: Bags cannot be taken off a reservation. Keep at least as many as it has.
    message: That makes {{bags.total}} in all.
  # With the profile unread, any membership may apply. A bag that was free stays free, and one that was paid stays paid.
  - id: bags_charged_by_allowance
    type: reply
    condition: >-
      all(bags.paid >= bags.total - max(max(free), read.result.total_baggages - read.result.nonfree_baggages)
          and bags.paid <= max(bags.total - min(free), read.result.nonfree_baggages)
          for read in calls('get_reservation_details', reservation_id=reservation_id)
          for profiles in [calls('get_user_details', user_id=read.result.user_id)]
          for changes in [calls('update_reservation_flights', reservation_id=reservation_id)]
          for tiers in [[params.free_bags[profiles[-1].result.membership]] if profiles else values(params.free_bags)]
          for cabin in [changes[-1].args.cabin if changes else read.result.cabin]
          for free in [[tier[cabin] * len(read.result.passengers) for tier in tiers]])
    on_fail: Charge for exactly the bags beyond the free allowance. Read the membership with get_user_details to find it.
    message: "Bags to pay for, at ${{params.bag_fee}} each: {{bags.paid}}."
  - id: bags_confirmed
    type: confirm
    message: Shall I set {{reservation_id}} to {{bags.total}} bags, charging {{bags.payment_id}}?
    on_fail: The bags are unchanged.
  - id: update_bags
    type: tool_call
    tool: update_reservation_baggages
    input_mapping: {reservation_id: reservation_id, total_baggages: bags.total, nonfree_baggages: bags.paid, payment_id: bags.payment_id}
    output_key: updated
  - {id: report, type: reply, message: The bags are added.}
fallback: {on_tool_failure: reply_and_escalate}
