- id: fresh-order-is-cancelled
  input: oops my toddler pressed buy. cancel E4001 please!!
  versions: "<2"
  context: {order_id: E4001}
  mocks: {query_order: {returns: {status: paid, hours_since_payment: 1}}}
  judge: {cancel_reason: mistake}
  expect: {skill: order_cancellation, tools: [query_order, {tool: cancel_order, args: {reason: mistake}}, send_email], outcome: completed}

- id: cancel-at-twelve-hours-is-still-immediate
  input: 睡了一觉想想还是算了，昨晚那单取消吧
  versions: "<2"
  context: {order_id: E4002}
  mocks: {query_order: {returns: {status: paid, hours_since_payment: 12}}}
  judge: {cancel_reason: changed_mind}
  expect: {skill: order_cancellation, tools: [query_order, cancel_order, send_email], reply: 已取消}

- id: cancel-at-thirteen-hours-asks-the-warehouse
  input: Is it too late to cancel what I bought yesterday evening?
  versions: "<2"
  context: {order_id: E4003}
  mocks: {query_order: {returns: {status: paid, hours_since_payment: 13}}}
  judge: {cancel_reason: changed_mind}
  expect: {skill: order_cancellation, tools: [query_order, {tool: create_ticket, args: {type: warehouse_intercept}}], outcome: escalated}

- id: unpaid-order-is-cancelled-at-any-age
  input: 型号拍错啦，还没付钱，帮我关掉
  versions: "<2"
  context: {order_id: E4004}
  mocks: {query_order: {returns: {status: unpaid}}}
  judge: {cancel_reason: mistake}
  expect: {skill: order_cancellation, tools: [query_order, cancel_order, send_email], outcome: completed}

- id: shipped-order-cannot-be-cancelled
  input: Found one locally so I'd like to cancel.
  context: {order_id: E4005}
  mocks: {query_order: {returns: {status: shipped}}}
  expect: {skill: order_cancellation, tools: [query_order], outcome: stopped, reply: no longer be cancelled}

- id: cancelling-twice-does-nothing
  input: 刚才点了取消不知道成没成，再帮我弄一次
  context: {order_id: E4006}
  mocks: {query_order: {returns: {status: cancelled}}}
  expect: {skill: order_cancellation, tools: [query_order], outcome: completed, reply: 已经取消}

- id: rejected-cancellation-is-not-confirmed
  input: need E4007 canceled asap
  versions: "<2"
  context: {order_id: E4007}
  mocks: {query_order: {returns: {status: paid, hours_since_payment: 3}}, cancel_order: {error: order locked}}
  judge: {cancel_reason: other}
  expect: {skill: order_cancellation, tools: [query_order, cancel_order], outcome: escalated}

- id: order-timeout-while-cancelling
  input: 千万别发货！我老公已经买过了
  context: {order_id: E4008}
  mocks: {query_order: {timeout: true}}
  expect: {skill: order_cancellation, tools: [query_order], outcome: escalated}

- id: the-corrected-order-number-is-cancelled
  input: cancel E4090 please. sorry, I mean E4009
  versions: ">=2"
  turns: ["yep"]
  mocks: {query_order: {returns: {status: paid, hours_since_payment: 12}}}
  judge: {cancel_reason: mistake}
  expect:
    skill: order_cancellation
    tools: [query_order, {tool: cancel_order, args: {order_id: E4009, reason: mistake}}, send_email]
    outcome: completed

- id: confirmed-cancellation-at-thirteen-hours-asks-the-warehouse
  input: 昨晚下的单还能取消吗
  versions: ">=2"
  turns: [单号是E4010, 确认]
  mocks: {query_order: {returns: {status: paid, hours_since_payment: 13}}}
  judge: {cancel_reason: changed_mind}
  expect: {skill: order_cancellation, tools: [query_order, {tool: create_ticket, args: {type: warehouse_intercept}}], outcome: escalated}

- id: confirmed-unpaid-order-is-cancelled
  input: 颜色拍错了，帮我取消订单
  versions: ">=2"
  turns: [对]
  context: {order_id: E4011}
  mocks: {query_order: {returns: {status: unpaid}}}
  judge: {cancel_reason: mistake}
  expect: {skill: order_cancellation, tools: [query_order, cancel_order, send_email], reply: 已取消}

- id: a-no-keeps-the-order
  input: Could I still cancel, in theory?
  versions: ">=2"
  turns: [never mind]
  context: {order_id: E4012}
  mocks: {query_order: {returns: {status: paid, hours_since_payment: 2}}}
  judge: {cancel_reason: other}
  expect: {skill: order_cancellation, tools: [query_order], outcome: stopped, reply: stays as it is}

- id: cancellation-that-fails-sends-no-email
  input: please get E4013 cancelled
  versions: ">=2"
  turns: ["yes"]
  mocks: {query_order: {returns: {status: paid, hours_since_payment: 3}}, cancel_order: {error: order locked}}
  judge: {cancel_reason: other}
  expect: {skill: order_cancellation, tools: [query_order, cancel_order], outcome: escalated}

- id: a-no-leaves-the-warehouse-alone
  input: 昨天下的单想取消
  versions: ">=2"
  turns: [不用了]
  context: {order_id: E4014}
  mocks: {query_order: {returns: {status: paid, hours_since_payment: 20}}}
  judge: {cancel_reason: changed_mind}
  expect: {skill: order_cancellation, tools: [query_order], outcome: stopped, reply: 订单保持不变}
