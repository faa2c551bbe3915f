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
