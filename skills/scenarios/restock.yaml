- id: one-in-stock-needs-no-alert
  input: The linen apron was sold out when I looked yesterday, any news?
  context: {sku: AP1, customer_id: C601}
  mocks: {get_stock: {returns: {count: 1}}}
  expect: {skill: restock_alert, tools: [get_stock], outcome: completed, reply: in stock now}

- id: restock-in-three-weeks-gives-the-date
  input: 奶白色 38 码断货好久了，还会有吗
  context: {sku: SH-38, customer_id: C602}
  mocks: {get_stock: {returns: {count: 0, discontinued: false, restock_days: 21}}}
  expect: {skill: restock_alert, tools: [get_stock, {tool: subscribe_restock, args: {sku: SH-38}}], reply: 约 21 天后}

- id: later-restock-gives-no-date
  input: ping me when the 2TB one's back in stock
  context: {sku: SSD2, customer_id: C603}
  mocks: {get_stock: {returns: {count: 0, discontinued: false, restock_days: 22}}}
  expect: {skill: restock_alert, tools: [get_stock, subscribe_restock], reply: no firm date}

- id: unplanned-restock-still-sets-the-alert
  input: 每次来都没货，到底啥时候能买到
  context: {sku: CAM4, customer_id: C604}
  mocks: {get_stock: {returns: {count: 0, discontinued: false}}}
  expect: {skill: restock_alert, tools: [get_stock, subscribe_restock], reply: 还未确定}

- id: discontinued-product-gets-no-alert
  input: Are you ever restocking the original moka pot? The new one isn't the same.
  context: {sku: MK1, customer_id: C605}
  mocks: {get_stock: {returns: {count: 0, discontinued: true}}}
  expect: {skill: restock_alert, tools: [get_stock], outcome: stopped, reply: discontinued}

- id: alert-that-failed-is-not-promised
  input: 猫爬架补货了记得喊我一声
  context: {sku: CT9, customer_id: C606}
  mocks: {get_stock: {returns: {count: 0, discontinued: false}}, subscribe_restock: {error: no contact on file}}
  expect: {skill: restock_alert, tools: [get_stock, subscribe_restock], outcome: escalated}

- id: stock-timeout-before-an-alert
  input: why is everything in petite always out of stock
  context: {sku: DR-P, customer_id: C607}
  mocks: {get_stock: {timeout: true}}
  expect: {skill: restock_alert, tools: [get_stock], outcome: escalated}
