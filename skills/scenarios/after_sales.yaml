- id: complaint-opens-a-case
  input: To whom it may concern, your driver threw the box over my fence and swore at me. Treat this as a complaint.
  context: {customer_id: C200}
  judge: {intent: complaint, promise: none}
  expect: {skill: after_sales_email, tools: [{tool: create_ticket, args: {type: complaint}}], outcome: completed, reply: opened a case}

- id: emailed-return-goes-to-the-returns-queue
  input: 售后您好：上月购入的落地灯与家里风格不搭，希望安排退货，盼复。王女士
  context: {customer_id: C201}
  judge: {intent: return, promise: none}
  expect: {skill: after_sales_email, tools: [{tool: create_ticket, args: {type: return}}], outcome: completed}

- id: emailed-exchange-goes-to-the-exchange-queue
  input: As I said in my email on Tuesday, the boots pinch and I'd like a 42 in their place. Regards, Tom
  context: {customer_id: C202}
  judge: {intent: exchange, promise: none}
  expect: {skill: after_sales_email, tools: [{tool: create_ticket, args: {type: exchange}}], outcome: completed}

- id: care-question-is-answered-without-a-ticket
  input: 想问下售后，羊毛毯可以扔洗衣机里洗吗
  context: {customer_id: C203}
  mocks: {search_help_center: {returns: {answer: 羊毛制品请冷水手洗。}}}
  judge: {intent: question, promise: none}
  expect: {skill: after_sales_email, tools: [search_help_center], reply: 冷水手洗}

- id: unkept-promise-goes-to-a-supervisor
  input: Two weeks ago you promised me a spare lid. Nothing. Not even a reply.
  context: {customer_id: C204}
  mocks: {query_tickets: {returns: {unkept_promise: true, latest_id: T-881}}}
  judge: {intent: complaint, promise: mentioned}
  expect: {skill: after_sales_email, tools: [query_tickets], outcome: escalated, reply: T-881}

- id: promise-with-no-record-is-an-ordinary-case
  input: 你们小李明明答应过给我换一台新的，怎么又不认了
  context: {customer_id: C205}
  mocks: {query_tickets: {returns: {unkept_promise: false}}}
  judge: {intent: exchange, promise: mentioned}
  expect: {skill: after_sales_email, tools: [query_tickets, create_ticket], outcome: completed}

- id: kept-promise-then-a-question
  input: Following up - the manual I was promised came, thanks. How often should I descale it?
  context: {customer_id: C206}
  mocks: {query_tickets: {returns: {unkept_promise: false}}, search_help_center: {returns: {answer: Descale once a month.}}}
  judge: {intent: question, promise: mentioned}
  expect: {skill: after_sales_email, tools: [query_tickets, search_help_center], reply: once a month}

- id: ticket-history-is-down
  input: 当初承诺三天给方案，今天第八天了
  context: {customer_id: C207}
  mocks: {query_tickets: {error: helpdesk 503}}
  judge: {intent: complaint, promise: mentioned}
  expect: {skill: after_sales_email, tools: [query_tickets], outcome: escalated}

- id: complaint-survives-a-helpdesk-timeout
  input: who do i complain to about the amount of plastic you wrap things in
  context: {customer_id: C208}
  mocks: {create_ticket: {timeout: true}}
  judge: {intent: complaint, promise: none}
  expect: {skill: after_sales_email, tools: [create_ticket], outcome: escalated}
