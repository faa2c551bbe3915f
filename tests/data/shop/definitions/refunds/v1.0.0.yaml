name: refunds
description: Refunds a delivered order
triggers: {keywords: [refund]}
inputs: [order_id, amount]
steps:
  - id: look_up
    type: tool_call
    tool: query_order
    input_mapping: {order_id: order_id}
    output_key: order
  - id: pay
    type: tool_call
    condition: order.status == 'delivered' and amount <= order.amount
    on_fail: This order cannot be refunded.
    tool: process_refund
    input_mapping: {order_id: order_id, amount: amount}
