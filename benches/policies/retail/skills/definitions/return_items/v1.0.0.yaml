name: return_items
description: Takes back delivered items for a refund. Use when a customer wants their money back. Not for an exchange.
triggers:
  keywords: [return, send back, refund]
  examples: [I want to return something I received, How do I send back these shoes?, Take it back and refund me]
  exclusions: [exchange]
inputs: []
steps:
  - {id: identify, type: skill_call, skill: identify_customer, output_key: customer}
  - {id: ask_order_id, type: ask, message: "Which order is it?", output_key: order_id, pattern: '#W\d+'}
  - {id: read_order, type: tool_call, tool: get_order_details, input_mapping: {order_id: order_id}, output_key: order}
  - id: order_is_delivered
    type: reply
    condition: order.status == 'delivered'
    on_fail: This order is {{order.status}}, and only a delivered one can be returned.
    message: The order is delivered.
  - {id: ask_items, type: ask, message: "Which items, and where should the refund go?", output_key: item_words}
  - id: request
    type: llm_judge
    prompt: >-
      Give the item ids and the payment method in "{{item_words}}". The order is {{order}}, and the methods are
      {{customer.profile.payment_methods}}.
    output_key: request
    schema:
      type: object
      required: [item_ids, payment_method_id]
      properties:
        item_ids: {type: array, items: {type: string}}
        payment_method_id: {type: string}
  - id: items_are_in_order
    type: reply
    condition: >-
      request.item_ids != []
      and all(len(named for named in request.item_ids if named == wanted) <= len(item for item in order.items if item.item_id == wanted)
              for wanted in request.item_ids)
    on_fail: Name items of this order by their item ids, each no more often than it was bought.
    message: Those items are in the order.
  - id: refund_to_original_or_gift_card
    type: reply
    condition: >-
      request.payment_method_id == order.payment_history[0].payment_method_id
      or starts_with(request.payment_method_id, 'gift_card') and request.payment_method_id in customer.profile.payment_methods
    on_fail: Choose the method that paid for the order, or a gift card that is in the profile.
    message: The refund can go there.
  - id: return_confirmed
    type: confirm
    message: Shall I take back {{request.item_ids}} from {{order_id}}, refunding {{request.payment_method_id}}?
    on_fail: The items are unchanged.
  - id: take_back
    type: tool_call
    tool: return_delivered_order_items
    input_mapping: {order_id: order_id, item_ids: request.item_ids, payment_method_id: request.payment_method_id}
    output_key: returned
  - {id: report, type: reply, message: An email will say how to send the items back.}
fallback: {on_tool_failure: reply_and_escalate}
