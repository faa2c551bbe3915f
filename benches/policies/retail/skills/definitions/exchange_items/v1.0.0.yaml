name: exchange_items
description: Exchanges delivered items for other options. Use when what arrived does not suit. Not for a refund.
triggers:
  keywords: [exchange, swap, trade it for]
  examples: [I want to exchange what arrived, Can I swap the delivered lamp for a brighter one?, It came too small so let me trade it for a larger one]
  exclusions: [before it ships]
inputs: []
steps:
  - {id: identify, type: skill_call, skill: identify_customer, output_key: customer}
  - {id: ask_order_id, type: ask, message: "Which order is it?", output_key: order_id, pattern: '#W\d+'}
  - {id: read_order, type: tool_call, tool: get_order_details, input_mapping: {order_id: order_id}, output_key: order}
  - id: order_is_delivered
    type: reply
    condition: order.status == 'delivered'
    on_fail: This order is {{order.status}}, and only a delivered one can be exchanged.
    message: The order is delivered.
  - id: ask_items
    type: ask
    message: Which items, for which options, and which saved method should pay or receive the difference?
    output_key: item_words
  - id: each_item
    type: for_each
    items: order.items
    as: line
    steps:
      # Optional, since only the products being replaced need reading. A guard below requires those.
      - {id: read_product, type: tool_call, tool: get_product_details, input_mapping: {product_id: line.product_id}, optional: true, output_key: product}
  - id: request
    type: llm_judge
    prompt: >-
      Give the item ids, their replacements in the same order, and the payment method in "{{item_words}}". The items are
      {{order.items}}, the products {{[read.result for read in calls('get_product_details')]}}, and the methods
      {{customer.profile.payment_methods}}.
    output_key: request
    schema:
      type: object
      required: [item_ids, new_item_ids, payment_method_id]
      properties:
        item_ids: {type: array, items: {type: string}}
        new_item_ids: {type: array, items: {type: string}}
        payment_method_id: {type: string}
  - id: items_are_in_order
    type: reply
    condition: >-
      request.item_ids != []
      and all(len(named for named in request.item_ids if named == wanted) <= len(item for item in order.items if item.item_id == wanted)
              for wanted in request.item_ids)
    on_fail: Name items of this order by their item ids, each no more often than it was bought.
    message: Those items are in the order.
  - id: replacement_is_available_variant
    type: reply
    condition: >-
      len(request.new_item_ids) == len(request.item_ids)
      and all(pair[1] != pair[0]
              and any(variant.item_id == pair[1] and variant.available
                      for item in order.items if item.item_id == pair[0]
                      for read in calls('get_product_details', product_id=item.product_id)
                      for variant in values(read.result.variants))
              for pair in zip(request.item_ids, request.new_item_ids))
    on_fail: Replace each item with another option of the same product, one that get_product_details shows in stock.
    message: The replacements are in stock.
  - id: method_covers_difference
    type: reply
    condition: >-
      request.payment_method_id in customer.profile.payment_methods
      and (not starts_with(request.payment_method_id, 'gift_card')
           or customer.profile.payment_methods[request.payment_method_id].balance
              >= sum(result('get_product_details', product_id=old.product_id).variants[pair[1]].price - old.price
                     for pair in zip(request.item_ids, request.new_item_ids)
                     for old in [[item for item in order.items if item.item_id == pair[0]][0]]))
    on_fail: Choose a saved payment method. A gift card must hold at least the difference in price.
    message: The difference in price goes to {{request.payment_method_id}}.
  - id: all_items_confirmed
    type: confirm
    message: >-
      I can do this only once, and the order is final afterwards. Shall I replace {{request.item_ids}} with
      {{request.new_item_ids}} in {{order_id}}, with no other item to change?
    on_fail: The items are unchanged.
  - id: replace_items
    type: tool_call
    tool: exchange_delivered_order_items
    input_mapping:
      order_id: order_id
      item_ids: request.item_ids
      new_item_ids: request.new_item_ids
      payment_method_id: request.payment_method_id
    output_key: updated
  - {id: report, type: reply, message: An email will say how to send the old items back. You need not order again.}
fallback: {on_tool_failure: reply_and_escalate}
