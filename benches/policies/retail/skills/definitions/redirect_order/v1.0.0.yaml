name: redirect_order
description: Sends a pending order to another address. Use when one parcel should go elsewhere. Not for the address in the profile.
triggers:
  keywords: [shipping address, deliver it to, redirect]
  examples: [Change the shipping address of this parcel, Can you deliver it to my office instead?, Redirect the package to another place]
  exclusions: [default address]
inputs: []
steps:
  - {id: identify, type: skill_call, skill: identify_customer, output_key: customer}
  - {id: ask_order_id, type: ask, message: "Which order is it?", output_key: order_id, pattern: '#W\d+'}
  - {id: read_order, type: tool_call, tool: get_order_details, input_mapping: {order_id: order_id}, output_key: order}
  - id: order_is_pending
    type: reply
    condition: order.status == 'pending'
    on_fail: This order is {{order.status}}, and only a pending one can be redirected.
    message: The order is pending.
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
  - {id: address_confirmed, type: confirm, message: "Shall I send {{order_id}} to {{address}}?", on_fail: The address is unchanged.}
  - id: update_address
    type: tool_call
    tool: modify_pending_order_address
    input_mapping:
      order_id: order_id
      address1: address.address1
      address2: address.address2
      city: address.city
      state: address.state
      country: address.country
      zip: address.zip
    output_key: updated
  - {id: report, type: reply, message: The order will go to the new address.}
fallback: {on_tool_failure: reply_and_escalate}
