- id: free-shipping-at-both-limits
  input: 购物车 79 刀，十公斤猫砂，寄新西兰包邮不
  context: {country: NZ, cart_total: 79, weight_kg: 10}
  mocks: {quote_shipping: {returns: {available: true, fee: 34, days: 12}}}
  expect: {skill: shipping_quote, tools: [{tool: quote_shipping, args: {country: NZ}}], outcome: completed, reply: 您的订单可以包邮}

- id: a-cent-short-of-free-shipping
  input: What would postage to Ireland come to on this lot?
  context: {country: IE, cart_total: 78.99, weight_kg: 2}
  mocks: {quote_shipping: {returns: {available: true, fee: 9, days: 7}}}
  expect: {skill: shipping_quote, tools: [quote_shipping], reply: Shipping is US$9}

- id: heavy-basket-pays-shipping
  input: I'm spending 200 on dumbbells, surely that gets free shipping?
  context: {country: US, cart_total: 200, weight_kg: 10.5}
  mocks: {quote_shipping: {returns: {available: true, fee: 41, days: 9}}}
  expect: {skill: shipping_quote, tools: [quote_shipping], reply: Shipping is US$41}

- id: destination-we-do-not-serve
  input: long shot but do you deliver to the Falklands
  context: {country: FK, cart_total: 60, weight_kg: 1}
  mocks: {quote_shipping: {returns: {available: false}}}
  expect: {skill: shipping_quote, tools: [quote_shipping], outcome: stopped, reply: can't deliver there}

- id: quote-recovers-from-one-timeout
  input: 人在马来西亚，邮费怎么算
  context: {country: MY, cart_total: 25, weight_kg: 0.5}
  mocks: {quote_shipping: [{timeout: true}, {returns: {available: true, fee: 4, days: 5}}]}
  expect: {skill: shipping_quote, tools: [quote_shipping, quote_shipping], outcome: completed, reply: 运费为 4 美元}

- id: quote-gives-up-after-two-errors
  input: 能寄到巴西吗，贵不贵
  context: {country: BR, cart_total: 45, weight_kg: 1}
  mocks: {quote_shipping: {error: rates unavailable}}
  expect: {skill: shipping_quote, tools: [quote_shipping, quote_shipping], outcome: failed}
