- id: change-of-heart-pays-the-postage
  input: The green is much brighter than I pictured. Can I send it back?
  context: {order_id: G6001}
  mocks: {query_order: {returns: {status: delivered, sku: CU1, days_since_delivery: 2}}, get_product: {returns: {returnable: true}}}
  judge: {cause: preference}
  expect:
    skill: return_request
    tools: [query_order, get_product, {tool: create_return_label, args: {paid_by: customer}}, send_email]
    reply: comes out of the refund

- id: our-mistake-returns-free
  input: 我订的是水壶，寄来个平底锅，退货！
  context: {order_id: G6002}
  mocks: {query_order: {returns: {status: delivered, sku: KT2, days_since_delivery: 0}}, get_product: {returns: {returnable: true}}}
  judge: {cause: shop_error}
  expect:
    skill: return_request
    tools: [query_order, get_product, {tool: create_return_label, args: {paid_by: shop}}, send_email]
    reply: 运费由我们承担

- id: return-on-the-last-day
  input: It's been sitting in the hall for a month, unopened. Am I still OK to return it?
  versions: ">=1.1.0"
  context: {order_id: G6003}
  mocks: {query_order: {returns: {status: delivered, sku: SH3, days_since_delivery: 30}}, get_product: {returns: {returnable: true}}}
  judge: {cause: preference}
  expect: {skill: return_request, tools: [query_order, get_product, create_return_label, send_email], outcome: completed}

- id: return-one-day-too-late
  input: 上个月收的外套一次没穿，现在还能退回去不
  context: {order_id: G6004}
  mocks: {query_order: {returns: {status: delivered, sku: CT4, days_since_delivery: 31}}, get_product: {returns: {returnable: true}}}
  expect: {skill: return_request, tools: [query_order, get_product], outcome: stopped, reply: 已超期}

- id: engraved-item-cannot-be-returned
  input: We split up, so I'm returning the engraved bracelet.
  context: {order_id: G6005}
  mocks: {query_order: {returns: {status: delivered, sku: BR5, days_since_delivery: 4}}, get_product: {returns: {returnable: false}}}
  expect: {skill: return_request, tools: [query_order, get_product], outcome: stopped, reply: personalised}

- id: no-return-before-delivery
  input: 还没收到，但我想先把退货办了
  context: {order_id: G6006}
  mocks: {query_order: {returns: {status: shipped}}}
  expect: {skill: return_request, tools: [query_order], outcome: stopped}

- id: no-email-without-a-label
  input: how do returns work, need to send back some curtains
  context: {order_id: G6007}
  mocks:
    query_order: {returns: {status: delivered, sku: CR7, days_since_delivery: 6}}
    get_product: {returns: {returnable: true}}
    create_return_label: {error: no service for postcode}
  judge: {cause: preference}
  expect: {skill: return_request, tools: [query_order, get_product, create_return_label], outcome: escalated}

- id: catalogue-timeout-during-a-return
  input: 枕头睡不惯，走七天无理由
  context: {order_id: G6008}
  mocks: {query_order: {returns: {status: delivered, sku: PL8, days_since_delivery: 3}}, get_product: {timeout: true}}
  expect: {skill: return_request, tools: [query_order, get_product], outcome: escalated}
