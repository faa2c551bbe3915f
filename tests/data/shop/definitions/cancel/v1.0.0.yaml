name: cancel
description: Cancels an order once the user agrees
triggers: {keywords: [cancel]}
inputs: [order_id]
steps:
  - id: look_up
    type: tool_call
    tool: query_order
    input_mapping: {order_id: order_id}
    output_key: order
  - id: agree
    type: confirm
    message: Cancel order {{order_id}}?
    on_fail: The order stays.
  - id: cancel
    type: tool_call
    tool: cancel_order
    input_mapping: {order_id: order_id}
