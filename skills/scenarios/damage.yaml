- id: damage-with-a-photo-gets-the-last-one
  input: Teapot turned up with the spout cracked clean off, pic attached. Can you send another?
  context: {order_id: J8001}
  mocks: {query_order: {returns: {status: delivered, days_since_delivery: 1, amount: 48, sku: TP1, quantity: 1}}, get_stock: {returns: {count: 1}}}
  judge: {photo: attached, remedy: replacement}
  expect: {skill: damaged_item, tools: [query_order, get_stock, {tool: create_replacement, args: {reason: damaged}}, send_email], outcome: completed}

- id: damage-refund-runs-the-refund-skill
  input: 镜子到手就碎了，照片发你了，不用补发，退款就行
  versions: {refund_processing: "<2"}
  context: {order_id: J8002}
  mocks: {query_order: {returns: {status: delivered, days_since_delivery: 14, amount: 85}}, query_refunds: {returns: {total: 0}}}
  judge: {photo: attached, remedy: refund, refund_reason: quality}
  expect:
    skill: damaged_item
    tools: [query_order, query_order, query_refunds, {tool: issue_refund, args: {amount: 85}}, send_email]
    outcome: completed

- id: large-damage-refund-is-still-reviewed
  input: The monitor is faulty, half the panel is black (see video). I want a refund, not another one.
  context: {order_id: J8003}
  mocks: {query_order: {returns: {status: delivered, days_since_delivery: 2, amount: 1150}}, query_refunds: {returns: {total: 0}}}
  judge: {photo: attached, remedy: refund, refund_reason: quality}
  expect: {skill: damaged_item, tools: [query_order, query_order, query_refunds, create_ticket], never: [issue_refund], outcome: escalated}

- id: cheap-item-needs-no-photo
  input: 洗发水漏液漏了半瓶，已经扔了没拍照
  context: {order_id: J8004}
  mocks: {query_order: {returns: {status: delivered, days_since_delivery: 0, amount: 25, sku: SP4, quantity: 1}}, get_stock: {returns: {count: 60}}}
  judge: {photo: missing, remedy: replacement}
  expect: {skill: damaged_item, tools: [query_order, get_stock, create_replacement, send_email], reply: 无需寄回}

- id: a-dollar-more-needs-a-photo
  input: tin's all dented
  context: {order_id: J8005}
  mocks: {query_order: {returns: {status: delivered, days_since_delivery: 3, amount: 26}}}
  judge: {photo: missing}
  expect: {skill: damaged_item, tools: [query_order], outcome: stopped, reply: send a photo}

- id: damage-reported-one-day-too-late
  input: 半个月前收的台灯，今天拆开发现是坏的
  context: {order_id: J8006}
  mocks: {query_order: {returns: {status: delivered, days_since_delivery: 15}}}
  expect: {skill: damaged_item, tools: [query_order], outcome: stopped, reply: 保修}

- id: no-stock-to-replace-offers-a-refund
  input: Both vases shattered in the post. Photos below. They were a wedding present.
  context: {order_id: J8007}
  mocks: {query_order: {returns: {status: delivered, days_since_delivery: 1, amount: 96, sku: VS7, quantity: 2}}, get_stock: {returns: {count: 1}}}
  judge: {photo: attached, remedy: replacement}
  expect: {skill: damaged_item, tools: [query_order, get_stock], outcome: stopped, reply: refund instead}

- id: replacement-error-is-not-confirmed
  input: 耳机左边没声音，明显质量问题，视频在这
  context: {order_id: J8008}
  mocks:
    query_order: {returns: {status: delivered, days_since_delivery: 5, amount: 59, sku: EB8, quantity: 1}}
    get_stock: {returns: {count: 14}}
    create_replacement: {error: warehouse closed}
  judge: {photo: attached, remedy: replacement}
  expect: {skill: damaged_item, tools: [query_order, get_stock, create_replacement], outcome: escalated}

- id: order-timeout-on-a-damage-report
  input: zip was broken straight out of the bag
  context: {order_id: J8009}
  mocks: {query_order: {timeout: true}}
  expect: {skill: damaged_item, tools: [query_order], outcome: escalated}

- id: no-damage-claim-before-delivery
  input: 快递员发来照片说外箱破损，我还没签收
  context: {order_id: J8010}
  mocks: {query_order: {returns: {status: shipped}}}
  expect: {skill: damaged_item, tools: [query_order], outcome: stopped}

- id: damage-refund-keeps-the-refund-ceiling
  input: You already paid me for the torn sleeve, but I'd like the full price back as well.
  context: {order_id: J8011}
  mocks: {query_order: {returns: {status: delivered, days_since_delivery: 6, amount: 80}}, query_refunds: {returns: {total: 20}}}
  judge: {photo: attached, remedy: refund}
  expect: {skill: damaged_item, tools: [query_order, query_order, query_refunds], outcome: stopped}

- id: damage-refund-is-confirmed-first
  input: 花瓶到手就碎了，照片在这，直接退款吧
  versions: {refund_processing: ">=2"}
  turns: [是的]
  context: {order_id: J8012}
  mocks: {query_order: {returns: {status: delivered, days_since_delivery: 14, amount: 85}}, query_refunds: {returns: {total: 0}}}
  judge: {photo: attached, remedy: refund, refund_reason: quality}
  expect:
    skill: damaged_item
    tools: [query_order, query_order, query_refunds, {tool: issue_refund, args: {amount: 85}}, send_email]
    outcome: completed
    reply: 退款 85 美元吗
