- id: three-days-late-earns-the-coupon
  input: It was supposed to arrive for my son's birthday on Saturday. It's Tuesday.
  versions: ">=1.1.0"
  context: {order_id: B2101, customer_id: C301}
  mocks:
    query_order: {returns: {status: shipped, tracking_number: LX201, compensated: false}}
    track_shipment: {returns: {status: in_transit, days_late: 3}}
  expect: {skill: late_delivery, tools: [query_order, track_shipment, {tool: issue_coupon, args: {amount: 8}}, send_email], outcome: completed}

- id: two-days-late-is-within-the-grace
  input: 本来前天就该到的，已经晚了两天
  context: {order_id: B2102, customer_id: C302}
  mocks: {query_order: {returns: {status: shipped, tracking_number: LX202}}, track_shipment: {returns: {status: in_transit, days_late: 2}}}
  expect: {skill: late_delivery, tools: [query_order, track_shipment], outcome: completed, reply: 抱歉让您久等}

- id: nine-days-late-needs-no-trace
  input: nine days overdue now. is this normal for you guys??
  context: {order_id: B2103, customer_id: C303}
  mocks:
    query_order: {returns: {status: shipped, tracking_number: LX203, compensated: false}}
    track_shipment: {returns: {status: in_transit, days_late: 9}}
  expect: {skill: late_delivery, tools: [query_order, track_shipment, issue_coupon, send_email], reply: delay of 9 days}

- id: ten-days-late-adds-a-trace
  input: 整整延误十天，你们是用船划过来的吗
  context: {order_id: B2104, customer_id: C304}
  mocks:
    query_order: {returns: {status: shipped, tracking_number: LX204, compensated: false}}
    track_shipment: {returns: {status: in_transit, days_late: 10}}
  expect: {skill: late_delivery, tools: [query_order, track_shipment, create_ticket, issue_coupon, send_email], outcome: completed}

- id: very-late-but-delivered-needs-no-trace
  input: Well, it finally turned up, a fortnight late. Anything you can do for me?
  context: {order_id: B2105, customer_id: C305}
  mocks:
    query_order: {returns: {status: delivered, tracking_number: LX205, compensated: false}}
    track_shipment: {returns: {status: delivered, days_late: 14}}
  expect: {skill: late_delivery, tools: [query_order, track_shipment, issue_coupon, send_email], outcome: completed}

- id: one-delay-coupon-an-order
  input: 又过了两天还是迟迟没动静，再赔我一次
  context: {order_id: B2106, customer_id: C306}
  mocks:
    query_order: {returns: {status: shipped, tracking_number: LX206, compensated: true}}
    track_shipment: {returns: {status: in_transit, days_late: 6}}
  expect: {skill: late_delivery, tools: [query_order, track_shipment], outcome: stopped, reply: 此前已发放}

- id: unshipped-order-has-no-delivery-delay
  input: Why is my pre-order delayed again
  context: {order_id: B2107, customer_id: C307}
  mocks: {query_order: {returns: {status: paid}}}
  expect: {skill: late_delivery, tools: [query_order], outcome: stopped}

- id: no-apology-email-for-a-coupon-that-failed
  input: 这速度也太慢了吧，五天前就该送到了
  context: {order_id: B2108, customer_id: C308}
  mocks:
    query_order: {returns: {status: shipped, tracking_number: LX208, compensated: false}}
    track_shipment: {returns: {status: in_transit, days_late: 5}}
    issue_coupon: {error: campaign budget spent}
  expect: {skill: late_delivery, tools: [query_order, track_shipment, issue_coupon], outcome: escalated}

- id: no-coupon-without-the-carriers-word
  input: paid extra for express and it's STILL late
  context: {order_id: B2109, customer_id: C309}
  mocks: {query_order: {returns: {status: shipped, tracking_number: LX209}}, track_shipment: {timeout: true}}
  expect: {skill: late_delivery, tools: [query_order, track_shipment], outcome: escalated}

- id: no-second-coupon-a-minute-short-of-a-day
  input: Yesterday it was the shoes, and now the jacket is late too
  versions: ">=2"
  now: "2026-03-10T09:00:00Z"
  context: {order_id: B2110, customer_id: C310}
  mocks:
    query_order: {returns: {status: shipped, tracking_number: LX210, compensated: false, customer_compensated_at: "2026-03-09T09:01:00Z"}}
    track_shipment: {returns: {status: in_transit, days_late: 4}}
  expect: {skill: late_delivery, tools: [query_order, track_shipment], outcome: stopped, reply: one coupon every 24 hours}

- id: a-coupon-again-after-exactly-a-day
  input: 另一单也延误了，昨天那张券是上一单的
  versions: ">=2"
  now: "2026-03-10T09:00:00Z"
  context: {order_id: B2111, customer_id: C311}
  mocks:
    query_order: {returns: {status: shipped, tracking_number: LX211, compensated: false, customer_compensated_at: "2026-03-09T17:00:00+08:00"}}
    track_shipment: {returns: {status: in_transit, days_late: 4}}
  expect: {skill: late_delivery, tools: [query_order, track_shipment, issue_coupon, send_email], outcome: completed}

- id: a-coupon-from-this-chat-counts-before-the-record-shows-it
  input: 还有一单也晚了，一起补偿吧
  versions: ">=2"
  now: "2026-03-10T09:00:00Z"
  context: {order_id: B2112, customer_id: C312}
  earlier_calls:
    - {tool: issue_coupon, args: {customer_id: C312, order_id: B2100}, result: {issued_at: "2026-03-10T08:55:00Z"}}
  mocks:
    query_order: {returns: {status: shipped, tracking_number: LX212, compensated: false}}
    track_shipment: {returns: {status: in_transit, days_late: 4}}
  expect: {skill: late_delivery, tools: [query_order, track_shipment], outcome: stopped, reply: 只能发放一张}

- id: old-renewed-and-other-customers-coupons-do-not-count
  input: "One more thing: my kettle is four days late"
  versions: ">=2"
  now: "2026-03-10T09:00:00Z"
  context: {order_id: B2113, customer_id: C313}
  earlier_calls:
    - {tool: issue_coupon, args: {customer_id: C313, order_id: B2100}, result: {issued_at: "2026-03-09T09:00:00Z"}}
    - {tool: issue_coupon, args: {customer_id: C313, replaces: BDAY}, result: {issued_at: "2026-03-10T08:55:00Z"}}
    - {tool: issue_coupon, args: {customer_id: C399, order_id: B2199}, result: {issued_at: "2026-03-10T08:58:00Z"}}
  mocks:
    query_order: {returns: {status: shipped, tracking_number: LX213, compensated: false}}
    track_shipment: {returns: {status: in_transit, days_late: 4}}
  expect: {skill: late_delivery, tools: [query_order, track_shipment, issue_coupon, send_email], outcome: completed}

- id: delay-asks-for-a-missing-order-number
  input: my delivery is late again
  versions: ">=2"
  context: {customer_id: C314}
  expect: {skill: late_delivery, tools: [], outcome: waiting, reply: What is your order number}
