- id: mistyped-code
  input: tried promo code WELCOM10 and it just goes red
  context: {coupon_code: WELCOM10, cart_total: 40, customer_id: C501}
  mocks: {query_coupon: {returns: {status: unknown}}}
  expect: {skill: coupon_problem, tools: [query_coupon], outcome: stopped, reply: mistyped or already used}

- id: coupon-at-both-limits-is-reissued
  input: 生日送的二十刀代金券忘了用，才过期三天，通融一下呗
  context: {coupon_code: BDAY, cart_total: 90, customer_id: C502}
  mocks: {query_coupon: {returns: {status: expired, days_expired: 3, amount: 20}}}
  expect: {skill: coupon_problem, tools: [query_coupon, {tool: issue_coupon, args: {amount: 20, replaces: BDAY}}], outcome: completed}

- id: coupon-expired-one-day-too-long
  input: I was on holiday and missed the date on my voucher. Could you extend it?
  context: {coupon_code: SUMMER, cart_total: 55, customer_id: C503}
  mocks: {query_coupon: {returns: {status: expired, days_expired: 4, amount: 5}}}
  expect: {skill: coupon_problem, tools: [query_coupon], outcome: stopped, reply: can't renew}

- id: large-coupon-is-not-reissued
  input: 抽奖中的那张大额优惠券昨晚到期了，能恢复吗
  context: {coupon_code: LUCKY, cart_total: 200, customer_id: C504}
  mocks: {query_coupon: {returns: {status: expired, days_expired: 1, amount: 21}}}
  expect: {skill: coupon_problem, tools: [query_coupon], outcome: stopped}

- id: basket-a-cent-under-the-minimum
  input: Basket's basically fifty bucks and the coupon still won't take
  context: {coupon_code: FIFTY, cart_total: 49.99, customer_id: C505}
  mocks: {query_coupon: {returns: {status: active, minimum_spend: 50}}}
  expect: {skill: coupon_problem, tools: [query_coupon], outcome: stopped, reply: at least US$50}

- id: basket-at-the-minimum-is-our-fault
  input: 刚好凑到 50，优惠码还是灰的点不了
  context: {coupon_code: FIFTY, cart_total: 50, customer_id: C506}
  mocks: {query_coupon: {returns: {status: active, minimum_spend: 50}}}
  expect: {skill: coupon_problem, tools: [query_coupon, {tool: create_ticket, args: {type: coupon_fault}}], outcome: escalated}

- id: coupon-lookup-error
  input: The discount code from your Instagram does nothing.
  context: {coupon_code: INSTA, cart_total: 33, customer_id: C507}
  mocks: {query_coupon: {error: promotions 500}}
  expect: {skill: coupon_problem, tools: [query_coupon], outcome: escalated}

- id: coupon-reissue-times-out
  input: 新人折扣码提示已失效，我注册才没几天啊
  context: {coupon_code: NEW5, cart_total: 30, customer_id: C508}
  mocks: {query_coupon: {returns: {status: expired, days_expired: 1, amount: 5}}, issue_coupon: {timeout: true}}
  expect: {skill: coupon_problem, tools: [query_coupon, issue_coupon], outcome: escalated}

- id: coupon-works-only-once
  input: That coupon worked fine last month, why not today?
  context: {coupon_code: SPRING, cart_total: 64, customer_id: C509}
  mocks: {query_coupon: {returns: {status: used}}}
  expect: {skill: coupon_problem, tools: [query_coupon], outcome: stopped}
