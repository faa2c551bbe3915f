# A persistent skill is always loaded and never routed to, so these scenarios have no input.

- id: verified-customer-gets-no-code
  context: {customer_id: C100}
  mocks: {query_customer: {returns: {verified: true}}}
  expect: {skill: identity_check, tools: [query_customer], outcome: completed, reply: identity is confirmed}

- id: code-is-sent-on-the-last-attempt
  context: {customer_id: C101}
  mocks: {query_customer: {returns: {verified: false, failed_attempts: 2}}}
  expect: {skill: identity_check, tools: [query_customer, {tool: send_verification_code, args: {customer_id: C101}}], outcome: stopped, reply: sent a code}

- id: third-wrong-code-pauses-verification
  context: {customer_id: C102}
  mocks: {query_customer: {returns: {verified: false, failed_attempts: 3}}}
  expect: {skill: identity_check, tools: [query_customer], outcome: stopped, reply: 暂停验证}

- id: undeliverable-code-goes-to-a-person
  context: {customer_id: C103}
  mocks: {query_customer: {returns: {verified: false, failed_attempts: 0}}, send_verification_code: {error: sms rejected}}
  expect: {skill: identity_check, tools: [query_customer, send_verification_code], outcome: escalated}

- id: account-timeout-never-counts-as-verified
  context: {customer_id: C104}
  mocks: {query_customer: {timeout: true}}
  expect: {skill: identity_check, tools: [query_customer], outcome: escalated}
