- id: moving-parcel-shows-place-and-date
  input: any tracking on B2001? going away friday and want to know if it'll make it
  context: {order_id: B2001}
  mocks:
    query_order: {returns: {status: shipped, tracking_number: LX101}}
    track_shipment: {returns: {status: in_transit, days_since_scan: 1, location: Leipzig, eta: 14 May}}
  expect: {skill: logistics_tracking, tools: [query_order, {tool: track_shipment, args: {tracking_number: LX101}}], outcome: completed, reply: Leipzig}

- id: delivered-parcel-shows-where-it-was-left
  input: 我出差不在家，帮忙看看那个件送到哪儿了
  context: {order_id: B2002}
  mocks: {query_order: {returns: {status: delivered, tracking_number: LX102}}, track_shipment: {returns: {status: delivered, location: 小区快递柜}}}
  expect: {skill: logistics_tracking, tools: [query_order, track_shipment], outcome: completed, reply: 已送达：小区快递柜}

- id: nothing-to-track-before-dispatch
  input: Paid an hour ago, how do I track it?
  context: {order_id: B2003}
  mocks: {query_order: {returns: {status: paid}}}
  expect: {skill: logistics_tracking, tools: [query_order], outcome: stopped, reply: no parcel to track}

- id: six-quiet-days-need-no-trace
  input: 物流停在广州六天了，正常吗
  context: {order_id: B2004}
  mocks:
    query_order: {returns: {status: shipped, tracking_number: LX104}}
    track_shipment: {returns: {status: in_transit, days_since_scan: 6, location: 广州, eta: 5月20日}}
  expect: {skill: logistics_tracking, tools: [query_order, track_shipment], outcome: completed, reply: 5月20日}

- id: seven-quiet-days-start-a-trace
  input: The tracking page has shown the same thing for a week.
  versions: ">=1.1.0"
  context: {order_id: B2005}
  mocks: {query_order: {returns: {status: shipped, tracking_number: LX105}}, track_shipment: {returns: {status: in_transit, days_since_scan: 7}}}
  expect: {skill: logistics_tracking, tools: [query_order, track_shipment, {tool: create_ticket, args: {type: carrier_trace}}], outcome: escalated}

- id: parcel-the-carrier-gave-up-on-gets-no-date
  input: 运单上冒出来一个“异常”，啥意思啊
  versions: ">=1.1.0"
  context: {order_id: B2006}
  mocks: {query_order: {returns: {status: shipped, tracking_number: LX106}}, track_shipment: {returns: {status: lost, days_since_scan: 3}}}
  expect: {skill: logistics_tracking, tools: [query_order, track_shipment, create_ticket], outcome: escalated}

- id: carrier-error-while-tracking
  input: wheres my package
  context: {order_id: B2007}
  mocks: {query_order: {returns: {status: shipped, tracking_number: LX107}}, track_shipment: {error: carrier 500}}
  expect: {skill: logistics_tracking, tools: [query_order, track_shipment], outcome: escalated}

- id: carrier-timeout-while-tracking
  input: 快递单号发我一下，我自己盯着
  context: {order_id: B2008}
  mocks: {query_order: {returns: {status: shipped, tracking_number: LX108}}, track_shipment: {timeout: true}}
  expect: {skill: logistics_tracking, tools: [query_order, track_shipment], outcome: escalated}

- id: tracking-asks-until-it-has-an-order-number
  input: 我的快递到哪了呀
  versions: ">=1.2.0"
  turns: [我找找, 是B2090]
  mocks:
    query_order: {returns: {status: delivered, tracking_number: LX190}}
    track_shipment: {returns: {status: delivered, location: 前台}}
  expect: {skill: logistics_tracking, tools: [{tool: query_order, args: {order_id: B2090}}, track_shipment], reply: 订单号是多少}

- id: tracking-gives-up-after-three-answers-without-a-number
  input: can you track my parcel
  versions: ">=1.2.0"
  turns: [no idea, "the carrier's number is LX12345", it was the blue one]
  expect: {skill: logistics_tracking, tools: [], outcome: stopped}
