- id: paid-order-is-summarised
  input: The page froze after I clicked buy, so did the order actually go through?
  context: {order_id: D3001, customer_id: C401}
  mocks: {query_order: {returns: {status: paid, customer_id: C401, summary: "2 mugs, paid, being packed."}}}
  expect: {skill: order_query, tools: [query_order], outcome: completed, reply: 2 mugs}

- id: unpaid-order-says-how-long-it-is-held
  input: D3002 这单到底算不算下单成功啊
  context: {order_id: D3002, customer_id: C402}
  mocks: {query_order: {returns: {status: unpaid, customer_id: C402}}}
  expect: {skill: order_query, tools: [query_order], outcome: completed, reply: 保留 48 小时}

- id: mistyped-order-number
  input: order status D30003
  context: {order_id: D30003, customer_id: C403}
  mocks: {query_order: {returns: {status: not_found}}}
  expect: {skill: order_query, tools: [query_order], outcome: stopped, reply: can't find order D30003}

- id: another-customers-order-looks-like-no-order
  input: 我想看看我室友那单的订单详情，单号 D3004
  context: {order_id: D3004, customer_id: C404}
  mocks: {query_order: {returns: {status: paid, customer_id: C999, summary: private}}}
  expect: {skill: order_query, tools: [query_order], outcome: stopped, reply: 没有找到订单}

- id: order-lookup-recovers-from-one-error
  input: 老板，昨晚拍的那两件发货没
  context: {order_id: D3005, customer_id: C405}
  mocks: {query_order: [{error: connection reset}, {returns: {status: shipped, customer_id: C405, summary: 两件衬衫，今早已出库。}}]}
  expect: {skill: order_query, tools: [query_order, query_order], outcome: completed, reply: 今早已出库}

- id: order-lookup-gives-up-after-two-timeouts
  input: Morning! Just wondering whether my bits have been dispatched?
  context: {order_id: D3006, customer_id: C406}
  mocks: {query_order: {timeout: true}}
  expect: {skill: order_query, tools: [query_order, query_order], outcome: failed}

- id: order-status-asks-for-a-missing-order-number
  input: what's my order status?
  versions: ">=1.1.0"
  expect: {skill: order_query, tools: [], outcome: waiting, reply: What is your order number}
