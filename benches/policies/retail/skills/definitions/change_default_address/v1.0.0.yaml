name: change_default_address
description: Changes the address in the customer's profile. Use when they have moved house. Not for an order that is already placed.
triggers:
  keywords: [default address, moved house, home address]
  examples: [Update my default address, I have moved house, My account shows an old home address]
  exclusions: [shipping address]
inputs: []
steps:
  - {id: identify, type: skill_call, skill: identify_customer, output_key: customer}
  - {id: ask_address, type: ask, message: "What is the new address?", output_key: address_words}
  - id: address
    type: llm_judge
    prompt: "Split this address into its parts: {{address_words}}"
    output_key: address
    schema:
      type: object
      required: [address1, address2, city, state, country, zip]
      properties:
        address1: {type: string}
        address2: {type: string}
        city: {type: string}
        state: {type: string}
        country: {type: string}
        zip: {type: string}
  - {id: address_confirmed, type: confirm, message: "Shall I make {{address}} your default address?", on_fail: The address is unchanged.}
  - id: update_address
    type: tool_call
    tool: modify_user_address
    input_mapping:
      user_id: calls('get_user_details')[-1].args.user_id
      address1: address.address1
      address2: address.address2
      city: address.city
      state: address.state
      country: address.country
      zip: address.zip
    output_key: updated
  - {id: report, type: reply, message: Your profile has the new address.}
fallback: {on_tool_failure: reply_and_escalate}
