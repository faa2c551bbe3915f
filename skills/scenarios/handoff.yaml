- id: fifteen-minute-queue-is-joined
  input: HUMAN. PLEASE.
  context: {customer_id: C801}
  mocks: {query_support_queue: {returns: {staffed: true, wait_minutes: 15}}}
  judge: {urgency: normal}
  expect: {skill: human_handoff, tools: [query_support_queue, transfer_to_agent], outcome: escalated, reply: connecting you}

- id: longer-queue-books-a-callback
  input: 跟你说不明白，有没有人工啊
  context: {customer_id: C802}
  mocks: {query_support_queue: {returns: {staffed: true, wait_minutes: 16}}, query_tickets: {returns: {callback_pending: false}}}
  judge: {urgency: normal}
  expect: {skill: human_handoff, tools: [query_support_queue, query_tickets, {tool: create_ticket, args: {type: callback}}], outcome: escalated}

- id: safety-problem-skips-a-long-queue
  input: The power bank started smoking, I need a real person right now
  context: {customer_id: C803}
  mocks: {query_support_queue: {returns: {staffed: true, wait_minutes: 50}}}
  judge: {urgency: urgent}
  expect: {skill: human_handoff, tools: [query_support_queue, {tool: transfer_to_agent, args: {urgency: urgent}}], outcome: escalated}

- id: urgent-at-night-marks-the-callback
  input: 有人在盗用我的号下单！快找真人来
  context: {customer_id: C804}
  mocks: {query_support_queue: {returns: {staffed: false}}, query_tickets: {returns: {callback_pending: false}}}
  judge: {urgency: urgent}
  expect: {skill: human_handoff, tools: [query_support_queue, query_tickets, {tool: create_ticket, args: {note: urgent}}], reply: 给您回电}

- id: one-callback-at-a-time
  input: Me again. Is anybody going to call me or not?
  context: {customer_id: C805}
  mocks: {query_support_queue: {returns: {staffed: false}}, query_tickets: {returns: {callback_pending: true}}}
  judge: {urgency: normal}
  expect: {skill: human_handoff, tools: [query_support_queue, query_tickets], outcome: stopped, reply: already have a callback}

- id: failed-transfer-still-escalates
  input: 你做不了主就让经理来跟我谈
  context: {customer_id: C806}
  mocks: {query_support_queue: {returns: {staffed: true, wait_minutes: 2}}, transfer_to_agent: {error: chat service down}}
  judge: {urgency: normal}
  expect: {skill: human_handoff, tools: [query_support_queue, transfer_to_agent], outcome: escalated}

- id: queue-timeout-still-escalates
  input: is there a live agent around at this hour
  context: {customer_id: C807}
  mocks: {query_support_queue: {timeout: true}}
  expect: {skill: human_handoff, tools: [query_support_queue], outcome: escalated}
