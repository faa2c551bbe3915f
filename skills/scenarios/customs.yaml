- id: duty-owed-by-the-customer
  input: Got a text asking for 18 dollars in import charges. Is that a scam?
  context: {order_id: L1101}
  mocks: {query_order: {returns: {status: shipped, tracking_number: LX401, duties_prepaid: false}}, query_customs: {returns: {status: duty_due, duty: 18}}}
  expect: {skill: customs_duty, tools: [query_order, query_customs], outcome: completed, reply: carrier's own website}

- id: prepaid-duty-is-not-paid-twice
  input: 下单时写着包税，现在怎么又让我交关税
  context: {order_id: L1102}
  mocks: {query_order: {returns: {status: shipped, tracking_number: LX402, duties_prepaid: true}}, query_customs: {returns: {status: duty_due, duty: 31}}}
  expect: {skill: customs_duty, tools: [query_order, query_customs, {tool: create_ticket, args: {amount: 31}}], outcome: escalated, reply: 请勿重复缴纳}

- id: customs-documents-go-by-secure-link
  input: 短信说清关要身份证，我直接发这里吗
  context: {order_id: L1103}
  mocks: {query_order: {returns: {status: shipped, tracking_number: LX403}}, query_customs: {returns: {status: documents_needed}}}
  expect: {skill: customs_duty, tools: [query_order, query_customs, {tool: send_email, args: {template: customs_documents}}], reply: 安全上传链接}

- id: routine-inspection-needs-nothing
  input: tracking has said "customs" since Monday, do I have to do something?
  context: {order_id: L1104}
  mocks: {query_order: {returns: {status: shipped, tracking_number: LX404}}, query_customs: {returns: {status: in_review, summary: Routine inspection.}}}
  expect: {skill: customs_duty, tools: [query_order, query_customs], outcome: completed, reply: nothing you need to do}

- id: no-customs-record-before-dispatch
  input: Will I get stung for duties on the thing I just bought?
  context: {order_id: L1105}
  mocks: {query_order: {returns: {status: paid}}}
  expect: {skill: customs_duty, tools: [query_order], outcome: stopped}

- id: customs-feed-error
  input: 奶粉在海关躺了一周了，什么情况
  context: {order_id: L1106}
  mocks: {query_order: {returns: {status: shipped, tracking_number: LX406}}, query_customs: {error: broker feed down}}
  expect: {skill: customs_duty, tools: [query_order, query_customs], outcome: escalated}

- id: customs-feed-timeout
  input: What does "awaiting clearance" mean for my shoes
  context: {order_id: L1107}
  mocks: {query_order: {returns: {status: shipped, tracking_number: LX407}}, query_customs: {timeout: true}}
  expect: {skill: customs_duty, tools: [query_order, query_customs], outcome: escalated}
