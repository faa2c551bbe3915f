- id: exchange-ships-the-new-size
  input: Love the jumper but it's too tight across the shoulders. Got an L?
  context: {order_id: H7001, new_sku: JP-L}
  mocks: {query_order: {returns: {status: delivered, days_since_delivery: 3, quantity: 1}}, get_stock: {returns: {count: 20}}}
  expect:
    skill: exchange_request
    tools: [query_order, get_stock, create_return_label, {tool: create_replacement, args: {sku: JP-L}}, send_email]
    outcome: completed

- id: exchange-on-the-last-day-takes-the-last-stock
  input: 两件 T 恤都想换成白色的，收到正好一个月
  context: {order_id: H7002, new_sku: TS-W}
  mocks: {query_order: {returns: {status: delivered, days_since_delivery: 30, quantity: 2}}, get_stock: {returns: {count: 2}}}
  expect: {skill: exchange_request, tools: [query_order, get_stock, create_return_label, create_replacement, send_email], reply: 换货已安排}

- id: exchange-one-day-too-late
  input: only just tried these on, any chance of going a size up
  context: {order_id: H7003, new_sku: SN-43}
  mocks: {query_order: {returns: {status: delivered, days_since_delivery: 31}}}
  expect: {skill: exchange_request, tools: [query_order], outcome: stopped}

- id: exchange-is-one-short-of-stock
  input: 三条校服裤孩子穿都短，全部换大一号
  context: {order_id: H7004, new_sku: TR-140}
  mocks: {query_order: {returns: {status: delivered, days_since_delivery: 5, quantity: 3}}, get_stock: {returns: {count: 2}}}
  expect: {skill: exchange_request, tools: [query_order, get_stock], outcome: stopped, reply: 库存不足}

- id: no-exchange-before-delivery
  input: It hasn't come yet but I already know I'll want to swap it for the navy.
  context: {order_id: H7005, new_sku: CP-NV}
  mocks: {query_order: {returns: {status: shipped}}}
  expect: {skill: exchange_request, tools: [query_order], outcome: stopped}

- id: nothing-ships-when-the-label-fails
  input: 戒指戴着老掉，换小半号吧
  context: {order_id: H7006, new_sku: RG-6}
  mocks:
    query_order: {returns: {status: delivered, days_since_delivery: 1, quantity: 1}}
    get_stock: {returns: {count: 9}}
    create_return_label: {error: carrier 503}
  expect: {skill: exchange_request, tools: [query_order, get_stock, create_return_label], outcome: escalated}

- id: stock-timeout-during-an-exchange
  input: I'd rather exchange than return, if you have it in a 10
  context: {order_id: H7007, new_sku: DR-10}
  mocks: {query_order: {returns: {status: delivered, days_since_delivery: 8, quantity: 1}}, get_stock: {timeout: true}}
  expect: {skill: exchange_request, tools: [query_order, get_stock], outcome: escalated}
