name: cancel_order
description: Cancels an order that is still pending. Use when a customer no longer wants it. Not for goods that have arrived.
triggers:
  keywords: [cancel, ordered by mistake, call off]
  examples: [Please cancel my order, I ordered by mistake and want to stop it, Call off the purchase I made today]
  exclusions: [send back]
inputs: []
params:
  reasons: [no longer needed, ordered by mistake]
steps:
  - {id: identify, type: skill_call, skill: identify_customer, output_key: customer}
  - {id: ask_order_id, type: ask, message: "Which order is it?", output_key: order_id, pattern: '#W\d+'}
  - {id: read_order, type: tool_call, tool: get_order_details, input_mapping: {order_id: order_id}, output_key: order}
  - id: order_is_pending
    type: reply
    condition: order.status == 'pending'
    on_fail: This order is {{order.status}}, and only a pending one can be cancelled.
    message: The order is pending.
  - {id: ask_reason, type: ask, message: "Why are you cancelling?", output_key: reason_words}
  - id: reason
    type: llm_judge
    prompt: "Why is the customer cancelling? {{reason_words}}"
    choices: [no longer needed, ordered by mistake, other]
    output_key: reason
  - id: reason_accepted
    type: reply
    condition: reason in params.reasons
    on_fail: "I can cancel only for one of these reasons: {{params.reasons}}. Tell me if one applies."
    message: I have noted the reason.
  - {id: cancellation_confirmed, type: confirm, message: "Shall I cancel {{order_id}} as {{reason}}?", on_fail: The order stands.}
  - {id: cancel, type: tool_call, tool: cancel_pending_order, input_mapping: {order_id: order_id, reason: reason}, output_key: cancelled}
  - id: report
    type: reply
    message: >-
      It is cancelled. The money returns the way you paid,
      {{'at once' if starts_with(order.payment_history[0].payment_method_id, 'gift_card') else 'in five to seven working days'}}.
fallback: {on_tool_failure: reply_and_escalate}
