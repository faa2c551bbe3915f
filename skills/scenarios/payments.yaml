- id: fourth-failure-gets-a-new-link
  input: Visa keeps getting declined and I KNOW there's money on it
  context: {order_id: N1301}
  mocks: {query_payment: {returns: {status: failed, failed_attempts: 4}}}
  expect: {skill: payment_failure, tools: [query_payment, {tool: create_payment_link, args: {valid_hours: 24}}, send_email], reply: not charged}

- id: fifth-failure-pauses-payment
  input: 换了五张卡全都付款失败，再给我试一次
  context: {order_id: N1302}
  mocks: {query_payment: {returns: {status: failed, failed_attempts: 5}}}
  expect: {skill: payment_failure, tools: [query_payment], outcome: stopped, reply: 联系发卡银行}

- id: pending-payment-must-not-be-repeated
  input: 银行短信说已扣款，你们这边还在转圈，要不要重付
  context: {order_id: N1303}
  mocks: {query_payment: {returns: {status: pending}}}
  expect: {skill: payment_failure, tools: [query_payment], outcome: completed, reply: 请勿重复支付}

- id: real-duplicate-goes-to-payments
  input: Looks like I've been charged twice. Please refund one of them.
  context: {order_id: N1304}
  mocks: {query_payment: {returns: {status: succeeded, duplicate: true}}}
  expect: {skill: payment_failure, tools: [query_payment, {tool: create_ticket, args: {type: duplicate_charge}}], outcome: escalated}

- id: bank-hold-is-not-a-duplicate
  input: why are there two charges from you on my statement
  context: {order_id: N1305}
  mocks: {query_payment: {returns: {status: succeeded, duplicate: false}}}
  expect: {skill: payment_failure, tools: [query_payment], outcome: stopped, reply: temporary hold}

- id: payment-link-error-sends-no-email
  input: 到最后一步死活付不了，急
  context: {order_id: N1306}
  mocks: {query_payment: {returns: {status: failed, failed_attempts: 1}}, create_payment_link: {error: gateway 500}}
  expect: {skill: payment_failure, tools: [query_payment, create_payment_link], outcome: escalated}

- id: unknown-payment-state-gets-no-link
  input: Apple Pay just gave me "payment failed", no other explanation
  context: {order_id: N1307}
  mocks: {query_payment: {timeout: true}}
  expect: {skill: payment_failure, tools: [query_payment], outcome: escalated}
