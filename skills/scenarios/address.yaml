- id: address-and-phone-reach-the-order
  input: Autofill put in my old address, ugh. It should be 8 Mill Lane, Leeds.
  versions: ">=2.0.0"
  context: {order_id: F5001, new_address: "8 Mill Lane, Leeds", recipient_phone: "+44 113 496 0100"}
  mocks: {query_order: {returns: {status: paid, country: GB, amount: 70}}, validate_address: {returns: {deliverable: true, country: GB}}}
  expect:
    skill: address_change
    tools: [query_order, validate_address, {tool: update_address, args: {phone: "+44 113 496 0100"}}, send_email]
    reply: 8 Mill Lane

- id: address-change-at-the-review-amount
  input: 下周起我住学校宿舍，地址麻烦改一下
  context: {order_id: F5002, new_address: 上海市杨浦区学府路 1 号, recipient_phone: "021 5555 0100"}
  mocks: {query_order: {returns: {status: unpaid, country: CN, amount: 1000}}, validate_address: {returns: {deliverable: true, country: CN}}}
  expect: {skill: address_change, tools: [query_order, validate_address, update_address, send_email], outcome: completed}

- id: costly-order-is-not-redirected-unchecked
  input: Send the camera to a different address, my cousin will take it in
  context: {order_id: F5003, new_address: "40 Dock St, Newark NJ", recipient_phone: 201-555-0142}
  mocks: {query_order: {returns: {status: paid, country: US, amount: 1001}}, validate_address: {returns: {deliverable: true, country: US}}}
  expect: {skill: address_change, tools: [query_order, validate_address, {tool: create_ticket, args: {type: address_review}}], outcome: escalated}

- id: undeliverable-address-is-not-saved
  input: zip code should be 00000
  context: {order_id: F5004, new_address: "1 Main St, 00000", recipient_phone: 201-555-0143}
  mocks: {query_order: {returns: {status: paid}}, validate_address: {returns: {deliverable: false}}}
  expect: {skill: address_change, tools: [query_order, validate_address], outcome: stopped, reply: don't recognise}

- id: another-country-needs-a-new-order
  input: 我临时调去新加坡了，这单改寄那边可以吗
  context: {order_id: F5005, new_address: "5 Harbour Road, Singapore", recipient_phone: "+65 5550 0100"}
  mocks: {query_order: {returns: {status: paid, country: CN}}, validate_address: {returns: {deliverable: true, country: SG}}}
  expect: {skill: address_change, tools: [query_order, validate_address], outcome: stopped, reply: 重新下单}

- id: shipped-order-keeps-its-address
  input: 糟糕，门牌号少写了一位，应该是 1203
  context: {order_id: F5006, new_address: 杭州市文苑路 9 号 1203, recipient_phone: "0571 5555 0100"}
  mocks: {query_order: {returns: {status: shipped}}}
  expect: {skill: address_change, tools: [query_order], outcome: stopped}

- id: address-is-not-saved-unvalidated
  input: forgot the apartment number, its 4B
  context: {order_id: F5007, new_address: "12 Elm Ave 4B, Boston MA", recipient_phone: 617-555-0110}
  mocks: {query_order: {returns: {status: paid}}, validate_address: {error: quota exceeded}}
  expect: {skill: address_change, tools: [query_order, validate_address], outcome: escalated}

- id: address-update-times-out
  input: 邮编写成老家的了，正确的是 610000
  context: {order_id: F5008, new_address: 成都市锦江区春和街 3 号 610000, recipient_phone: "028 5555 0100"}
  mocks:
    query_order: {returns: {status: paid, country: CN, amount: 44}}
    validate_address: {returns: {deliverable: true, country: CN}}
    update_address: {timeout: true}
  expect: {skill: address_change, tools: [query_order, validate_address, update_address], outcome: escalated}
