- id: confirmed-deletion-is-scheduled
  input: Under Article 17 GDPR I instruct you to remove all records you hold on me.
  versions: "<2"
  context: {customer_id: C701}
  mocks: {query_customer: {returns: {verified: true}}, query_open_orders: {returns: {any_open: false}}}
  judge: {decision: confirmed}
  expect:
    skill: account_deletion
    tools: [query_customer, query_open_orders, {tool: schedule_account_deletion, args: {after_days: 14}}, send_email]
    outcome: completed

- id: asking-about-deletion-deletes-nothing
  input: 如果注销的话，以前的购买记录还看得到吗
  versions: "<2"
  context: {customer_id: C702}
  mocks: {query_customer: {returns: {verified: true}}, query_open_orders: {returns: {any_open: false}}}
  judge: {decision: asking}
  expect: {skill: account_deletion, tools: [query_customer, query_open_orders], outcome: stopped, reply: 如确定注销}

- id: open-order-blocks-deletion
  input: Never shopping here again. Close my account.
  context: {customer_id: C703}
  mocks: {query_customer: {returns: {verified: true}}, query_open_orders: {returns: {any_open: true}}}
  expect: {skill: account_deletion, tools: [query_customer, query_open_orders], outcome: stopped, reply: in progress}

- id: unverified-customer-cannot-delete
  input: 这号是我的，别问那么多，赶紧销户
  context: {customer_id: C704}
  mocks: {query_customer: {returns: {verified: false, failed_attempts: 0}}}
  expect: {skill: account_deletion, tools: [query_customer, send_verification_code], never: [schedule_account_deletion], outcome: stopped}

- id: failed-deletion-is-not-confirmed
  input: made two by accident, so yes please erase this login and its history
  versions: "<2"
  context: {customer_id: C705}
  mocks: {query_customer: {returns: {verified: true}}, query_open_orders: {returns: {any_open: false}}, schedule_account_deletion: {error: legal hold}}
  judge: {decision: confirmed}
  expect: {skill: account_deletion, tools: [query_customer, query_open_orders, schedule_account_deletion], outcome: escalated}

- id: no-deletion-while-orders-are-unknown
  input: 我不希望你们再保留我的任何个人信息
  context: {customer_id: C706}
  mocks: {query_customer: {returns: {verified: true}}, query_open_orders: {timeout: true}}
  expect: {skill: account_deletion, tools: [query_customer, query_open_orders], outcome: escalated}

- id: deletion-is-scheduled-after-a-yes
  input: Please delete my account and everything in it.
  versions: ">=2"
  turns: ["Will my coupons go too?", "Yes, I'm sure."]
  context: {customer_id: C707}
  mocks: {query_customer: {returns: {verified: true}}, query_open_orders: {returns: {any_open: false}}}
  expect:
    skill: account_deletion
    tools: [query_customer, query_open_orders, {tool: schedule_account_deletion, args: {after_days: 14}}, send_email]
    outcome: completed

- id: a-doubtful-answer-deletes-nothing
  input: 我在考虑注销
  versions: ">=2"
  turns: [应该可以吧]
  context: {customer_id: C708}
  mocks: {query_customer: {returns: {verified: true}}, query_open_orders: {returns: {any_open: false}}}
  expect: {skill: account_deletion, tools: [query_customer, query_open_orders], outcome: waiting, reply: 确认注销吗}

- id: a-no-keeps-the-account
  input: What happens if I close my account?
  versions: ">=2"
  turns: ["No, don't."]
  context: {customer_id: C709}
  mocks: {query_customer: {returns: {verified: true}}, query_open_orders: {returns: {any_open: false}}}
  expect: {skill: account_deletion, tools: [query_customer, query_open_orders], outcome: stopped, reply: stays open}

- id: deletion-that-fails-sends-no-email
  input: 多注册了一个号，这个帮我销户
  versions: ">=2"
  turns: [确定]
  context: {customer_id: C710}
  mocks: {query_customer: {returns: {verified: true}}, query_open_orders: {returns: {any_open: false}}, schedule_account_deletion: {error: legal hold}}
  expect: {skill: account_deletion, tools: [query_customer, query_open_orders, schedule_account_deletion], outcome: escalated}
