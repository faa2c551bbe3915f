- id: product-question-with-plenty-of-stock
  input: Is the Trail 30 backpack properly waterproof or just showerproof?
  mocks:
    search_products: {returns: {found: true, sku: TR30, name: Trail 30, details: Taped seams and a roll top.}}
    get_stock: {returns: {count: 6}}
  expect: {skill: pre_sales, tools: [search_products, {tool: get_stock, args: {sku: TR30}}], outcome: completed, reply: ready to ship}

- id: five-left-counts-as-scarce
  input: 身高 172 体重 130 斤，这条牛仔裤穿多大码
  mocks:
    search_products: {returns: {found: true, sku: JN30, name: 直筒牛仔裤, details: 170 至 175 厘米建议 30 码。}}
    get_stock: {returns: {count: 5}}
  expect: {skill: pre_sales, tools: [search_products, get_stock], reply: 仅剩 5 件}

- id: sold-out-product-offers-an-alert
  input: what's the oak side table actually made of, solid or veneer
  mocks: {search_products: {returns: {found: true, sku: OK1, name: Oak side table, details: Solid oak.}}, get_stock: {returns: {count: 0}}}
  expect: {skill: pre_sales, tools: [search_products, get_stock], outcome: completed, reply: sold out}

- id: unknown-product-asks-for-a-link
  input: 直播里那个绿色的，面料是啥
  mocks: {search_products: {returns: {found: false}}}
  expect: {skill: pre_sales, tools: [search_products], outcome: stopped}

- id: catalogue-error-invents-nothing
  input: Would the 65W brick be compatible with a Steam Deck?
  mocks: {search_products: {error: index unavailable}}
  expect: {skill: pre_sales, tools: [search_products], outcome: stopped}

- id: stock-timeout-still-answers-the-question
  input: 想给爸妈买个电饭煲，两个人用，推荐哪款
  mocks: {search_products: {returns: {found: true, sku: RC2, name: 迷你电饭煲, details: 两升，适合两到三人。}}, get_stock: {timeout: true}}
  expect: {skill: pre_sales, tools: [search_products, get_stock], outcome: completed, reply: 暂时查不到库存}
