- id: lost-parcel-at-the-limit-is-reshipped
  input: DHL just told me they've lost it. Now what?
  context: {order_id: K9001}
  mocks:
    query_order: {returns: {status: shipped, tracking_number: LX301, amount: 150, replaced: false}}
    track_shipment: {returns: {status: lost, signed: false}}
  expect: {skill: lost_parcel, tools: [query_order, track_shipment, {tool: create_replacement, args: {reason: lost}}, send_email], outcome: completed}

- id: lost-parcel-over-the-limit-is-investigated
  input: 快递公司来电话说丢件了，一百五十多美元的东西啊
  context: {order_id: K9002}
  mocks:
    query_order: {returns: {status: shipped, tracking_number: LX302, amount: 151, replaced: false}}
    track_shipment: {returns: {status: lost, signed: false}}
  expect: {skill: lost_parcel, tools: [query_order, track_shipment, {tool: create_ticket, args: {type: lost_parcel_claim}}], outcome: escalated}

- id: just-under-two-days-since-the-scan-waits
  input: App says delivered. I was home all day and nobody knocked.
  context: {order_id: K9003}
  mocks: {query_order: {returns: {status: delivered, tracking_number: LX303}}, track_shipment: {returns: {status: delivered, hours_since_delivery: 47}}}
  expect: {skill: lost_parcel, tools: [query_order, track_shipment], outcome: completed, reply: check with neighbours}

- id: two-days-since-the-scan-is-reshipped
  input: 前天就显示签收了，门卫邻居都问遍了也没有
  context: {order_id: K9004}
  mocks:
    query_order: {returns: {status: delivered, tracking_number: LX304, amount: 32, replaced: false}}
    track_shipment: {returns: {status: delivered, hours_since_delivery: 48, signed: false}}
  expect: {skill: lost_parcel, tools: [query_order, track_shipment, create_replacement, send_email], reply: 免费补发}

- id: signed-for-parcel-is-investigated
  input: 签名根本不是我的字，肯定被人冒领了
  context: {order_id: K9005}
  mocks:
    query_order: {returns: {status: delivered, tracking_number: LX305, amount: 40, replaced: false}}
    track_shipment: {returns: {status: delivered, hours_since_delivery: 70, signed: true}}
  expect: {skill: lost_parcel, tools: [query_order, track_shipment, create_ticket], outcome: escalated}

- id: second-loss-is-not-reshipped-again
  input: you won't believe this but the second one got stolen too
  context: {order_id: K9006}
  mocks:
    query_order: {returns: {status: delivered, tracking_number: LX306, amount: 55, replaced: true}}
    track_shipment: {returns: {status: delivered, hours_since_delivery: 60, signed: false}}
  expect: {skill: lost_parcel, tools: [query_order, track_shipment, create_ticket], outcome: escalated}

- id: moving-parcel-is-not-lost
  input: I'm starting to think it's gone missing somewhere over the Atlantic
  context: {order_id: K9007}
  mocks: {query_order: {returns: {status: shipped, tracking_number: LX307}}, track_shipment: {returns: {status: in_transit, location: Chicago}}}
  expect: {skill: lost_parcel, tools: [query_order, track_shipment], outcome: completed, reply: Chicago}

- id: unshipped-order-is-not-lost
  input: 一点消息都没有，该不会给我寄丢了吧
  context: {order_id: K9008}
  mocks: {query_order: {returns: {status: paid}}}
  expect: {skill: lost_parcel, tools: [query_order], outcome: stopped}

- id: carrier-error-ships-nothing
  input: My order from March never arrived.
  context: {order_id: K9009}
  mocks: {query_order: {returns: {status: shipped, tracking_number: LX309}}, track_shipment: {error: unknown number}}
  expect: {skill: lost_parcel, tools: [query_order, track_shipment], outcome: escalated}

- id: reshipment-timeout-is-not-repeated
  input: 监控拍到包裹在楼道里被偷走了
  context: {order_id: K9010}
  mocks:
    query_order: {returns: {status: delivered, tracking_number: LX310, amount: 27, replaced: false}}
    track_shipment: {returns: {status: delivered, hours_since_delivery: 52, signed: false}}
    create_replacement: {timeout: true}
  expect: {skill: lost_parcel, tools: [query_order, track_shipment, create_replacement], outcome: escalated}
