name: change_payment
description: Moves a pending order to another payment method. Use when a customer wants to pay differently. Not for splitting a payment.
triggers:
  keywords: [payment method, different card, pay with]
  examples: [Switch the payment method for this purchase, Charge a different card instead, I would rather pay with PayPal]
  exclusions: [send back]
inputs: []
steps:
  - {id: identify, type: skill_call, skill: identify_customer, output_key: customer}
  - {id: ask_order_id, type: ask, message: "Which order is it?", output_key: order_id, pattern: '#W\d+'}
  - {id: read_order, type: tool_call, tool: get_order_details, input_mapping: {order_id: order_id}, output_key: order}
  - id: order_is_pending
    type: reply
    condition: order.status == 'pending'
    on_fail: This order is {{order.status}}, and only a pending one can be changed.
    message: The order is pending.
  - {id: ask_method, type: ask, message: "Which one of your saved methods should pay?", output_key: method_words}
  - id: method
    type: llm_judge
    prompt: "Give the id, among {{customer.profile.payment_methods}}, of the method meant by: {{method_words}}"
    output_key: method
    schema: {type: string}
  - id: method_is_another_saved_one
    type: reply
    condition: method in customer.profile.payment_methods and method != order.payment_history[0].payment_method_id
    on_fail: Choose a saved method other than the one that paid for this order.
    message: That method is in your profile.
  - id: gift_card_covers_total
    type: reply
    condition: not starts_with(method, 'gift_card') or customer.profile.payment_methods[method].balance >= order.payment_history[0].amount
    on_fail: That gift card holds less than the order's total. Choose another method.
    message: It can pay the total of ${{order.payment_history[0].amount}}.
  - {id: payment_confirmed, type: confirm, message: "Shall I charge {{order_id}} to {{method}}?", on_fail: The payment is unchanged.}
  - id: update_payment
    type: tool_call
    tool: modify_pending_order_payment
    input_mapping: {order_id: order_id, payment_method_id: method}
    output_key: updated
  - id: report
    type: reply
    message: >-
      The order is still pending. Your first payment comes back
      {{'at once' if starts_with(order.payment_history[0].payment_method_id, 'gift_card') else 'in five to seven working days'}}.
fallback: {on_tool_failure: reply_and_escalate}
