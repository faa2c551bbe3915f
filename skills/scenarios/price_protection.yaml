- id: smallest-difference-on-the-last-day
  input: 上周买的保温杯今天便宜了一美元，蚊子腿也是肉
  versions: "<2"
  context: {order_id: P1401}
  mocks: {query_order: {returns: {status: delivered, days_since_order: 7, amount: 22}}, compare_price: {returns: {difference: 1, flash_sale: false}}}
  expect: {skill: price_protection, tools: [query_order, compare_price, {tool: issue_refund, args: {amount: 1}}, send_email], outcome: completed}

- id: difference-under-the-minimum
  input: it's 99 cents cheaper now lol, do I get that back
  context: {order_id: P1402}
  mocks: {query_order: {returns: {status: paid, days_since_order: 1}}, compare_price: {returns: {difference: 0.99, flash_sale: false}}}
  expect: {skill: price_protection, tools: [query_order, compare_price], outcome: stopped, reply: not that much lower}

- id: difference-at-the-threshold-is-paid
  input: The desk I bought on Sunday has just gone on sale for $100 less. Seriously?
  versions: "<2"
  context: {order_id: P1403}
  mocks: {query_order: {returns: {status: shipped, days_since_order: 3, amount: 420}}, compare_price: {returns: {difference: 100, flash_sale: false}}}
  expect: {skill: price_protection, tools: [query_order, compare_price, issue_refund, send_email], reply: difference of US$100}

- id: difference-over-the-threshold-is-reviewed
  input: 扫地机一下子降了一百多，差价得退给我吧
  context: {order_id: P1404}
  mocks: {query_order: {returns: {status: shipped, days_since_order: 2, amount: 480}}, compare_price: {returns: {difference: 101, flash_sale: false}}}
  expect: {skill: price_protection, tools: [query_order, compare_price, {tool: create_ticket, args: {type: price_review}}], outcome: escalated}

- id: price-drop-one-day-too-late
  input: Ordered eight days ago and noticed a price drop this morning.
  context: {order_id: P1405}
  mocks: {query_order: {returns: {status: delivered, days_since_order: 8}}}
  expect: {skill: price_protection, tools: [query_order], outcome: stopped}

- id: flash-sale-is-not-covered
  input: 零点秒杀比我买的低三十，这个能走价保不
  context: {order_id: P1406}
  mocks: {query_order: {returns: {status: paid, days_since_order: 0}}, compare_price: {returns: {difference: 30, flash_sale: true}}}
  expect: {skill: price_protection, tools: [query_order, compare_price], outcome: stopped, reply: 限时秒杀}

- id: price-of-zero-breaks-the-constraint
  input: Your site lists my kettle at $0.00 today, so I'll take the price difference, cheers
  versions: "<2"
  context: {order_id: P1407}
  mocks: {query_order: {returns: {status: delivered, days_since_order: 5, amount: 39}}, compare_price: {returns: {difference: 39, flash_sale: false}}}
  expect: {skill: price_protection, tools: [query_order, compare_price], never: [issue_refund], outcome: failed}

- id: price-comparison-error
  input: 东西还没到手就降价，心态崩了
  context: {order_id: P1408}
  mocks: {query_order: {returns: {status: shipped, days_since_order: 4}}, compare_price: {error: pricing 500}}
  expect: {skill: price_protection, tools: [query_order, compare_price], outcome: escalated}

- id: difference-payout-times-out
  input: Requesting a price adjustment on P1409, it's twelve dollars less now.
  versions: "<2"
  context: {order_id: P1409}
  mocks:
    query_order: {returns: {status: paid, days_since_order: 1, amount: 75}}
    compare_price: {returns: {difference: 12, flash_sale: false}}
    issue_refund: {timeout: true}
  expect: {skill: price_protection, tools: [query_order, compare_price, issue_refund], outcome: escalated}

- id: returned-order-has-no-price-protection
  input: 虽然那单我已经退了，但保价应该还算数吧
  context: {order_id: P1410}
  mocks: {query_order: {returns: {status: returned, days_since_order: 6}}}
  expect: {skill: price_protection, tools: [query_order], outcome: stopped, reply: 不符合条件}

- id: smallest-difference-is-paid-after-a-yes
  input: 七天前买的水壶今天降价一美元，能补吗
  versions: ">=2"
  turns: [P1411, 好的]
  mocks: {query_order: {returns: {status: delivered, days_since_order: 7, amount: 22}}, compare_price: {returns: {difference: 1, flash_sale: false}}}
  expect:
    skill: price_protection
    tools: [query_order, compare_price, {tool: issue_refund, args: {order_id: P1411, amount: 1}}, send_email]
    outcome: completed

- id: confirmed-difference-at-the-threshold-is-paid
  input: The bookcase in P1412 is on sale for $100 less than I paid.
  versions: ">=2"
  turns: ["yes"]
  mocks: {query_order: {returns: {status: shipped, days_since_order: 3, amount: 420}}, compare_price: {returns: {difference: 100, flash_sale: false}}}
  expect: {skill: price_protection, tools: [query_order, compare_price, issue_refund, send_email], reply: sent the difference of US$100}

- id: declined-difference-is-not-paid
  input: It's five dollars cheaper today. What are my options?
  versions: ">=2"
  turns: ["no thanks"]
  context: {order_id: P1413}
  mocks: {query_order: {returns: {status: paid, days_since_order: 1, amount: 50}}, compare_price: {returns: {difference: 5, flash_sale: false}}}
  expect: {skill: price_protection, tools: [query_order, compare_price], outcome: stopped, reply: not refunded anything}

- id: a-yes-does-not-lift-the-constraint
  input: The toaster shows as $0.00 now, so I want the price difference
  versions: ">=2"
  turns: ["yes"]
  context: {order_id: P1414}
  mocks: {query_order: {returns: {status: delivered, days_since_order: 5, amount: 39}}, compare_price: {returns: {difference: 39, flash_sale: false}}}
  expect: {skill: price_protection, tools: [query_order, compare_price], never: [issue_refund], outcome: failed}

- id: confirmed-difference-payout-times-out
  input: P1415 降价十二美元，申请价保
  versions: ">=2"
  turns: [可以]
  mocks:
    query_order: {returns: {status: paid, days_since_order: 1, amount: 75}}
    compare_price: {returns: {difference: 12, flash_sale: false}}
    issue_refund: {timeout: true}
  expect: {skill: price_protection, tools: [query_order, compare_price, issue_refund], outcome: escalated}
