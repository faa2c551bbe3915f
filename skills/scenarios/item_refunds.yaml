- id: two-items-are-refunded-one-by-one
  input: From K3001, refund only the socks, which have a hole, and the scarf.
  turns: ["yes please"]
  mocks:
    query_order_lines:
      returns: {status: delivered, amount: 80, refunded: 0, lines: [{sku: SOCK, name: Socks, refundable: 9.90}, {sku: SCARF, name: Scarf, refundable: 20.20}]}
  judge: {request: {items: [{sku: SOCK, amount: 9.90, reason: quality}, {sku: SCARF, amount: 20.20, reason: changed_mind}]}}
  expect:
    skill: item_refund
    tools:
      - query_order_lines
      - {tool: issue_refund, args: {order_id: K3001, sku: SOCK, amount: 9.90, reason: quality}}
      - {tool: issue_refund, args: {order_id: K3001, sku: SCARF, amount: 20.20, reason: changed_mind}}
      - send_email
    outcome: completed
    reply: I have refunded US$30.1

- id: last-items-reach-the-threshold-and-the-amount-paid-exactly
  input: 其中两件还没退，袜子和围巾
  turns: [K3002, 确认]
  mocks:
    query_order_lines:
      returns: {status: delivered, amount: 500, refunded: 469.90, lines: [{sku: SOCK, name: Socks, refundable: 9.90}, {sku: SCARF, name: Scarf, refundable: 20.20}]}
  judge: {request: {items: [{sku: SOCK, amount: 9.90, reason: quality}, {sku: SCARF, amount: 20.20, reason: changed_mind}]}}
  expect: {skill: item_refund, tools: [query_order_lines, issue_refund, issue_refund, send_email], outcome: completed, reply: 原路退回}

- id: items-a-cent-over-the-threshold-are-reviewed
  input: "Refund these items too: the socks and the scarf."
  context: {order_id: K3003}
  mocks:
    query_order_lines:
      returns: {status: delivered, amount: 600, refunded: 469.91, lines: [{sku: SOCK, name: Socks, refundable: 9.90}, {sku: SCARF, name: Scarf, refundable: 20.20}]}
  judge: {request: {items: [{sku: SOCK, amount: 9.90, reason: quality}, {sku: SCARF, amount: 20.20, reason: changed_mind}]}}
  expect: {skill: item_refund, tools: [query_order_lines], outcome: escalated, reply: colleague for review}

- id: items-cannot-exceed-what-is-left-of-the-order
  input: 袜子和围巾这两件退款，之前赔的那笔不算
  context: {order_id: K3004}
  mocks:
    query_order_lines:
      returns: {status: delivered, amount: 80, refunded: 49.91, lines: [{sku: SOCK, name: Socks, refundable: 9.90}, {sku: SCARF, name: Scarf, refundable: 20.20}]}
  judge: {request: {items: [{sku: SOCK, amount: 9.90, reason: quality}, {sku: SCARF, amount: 20.20, reason: changed_mind}]}}
  expect: {skill: item_refund, tools: [query_order_lines], outcome: stopped, reply: 不能超过实付金额}

- id: an-item-cannot-exceed-its-line
  input: Refund just the socks, and make it 9.91
  context: {order_id: K3005}
  mocks:
    query_order_lines:
      returns: {status: delivered, amount: 80, refunded: 0, lines: [{sku: SOCK, name: Socks, refundable: 9.90}, {sku: SCARF, name: Scarf, refundable: 20.20}]}
  judge: {request: {items: [{sku: SOCK, amount: 9.91, reason: other}]}}
  expect: {skill: item_refund, tools: [query_order_lines], outcome: stopped, reply: up to what you paid}

- id: an-item-named-twice-is-not-paid-twice
  input: "Refund these items: the socks, and the socks"
  context: {order_id: K3006}
  mocks:
    query_order_lines:
      returns: {status: delivered, amount: 80, refunded: 0, lines: [{sku: SOCK, name: Socks, refundable: 9.90}, {sku: SCARF, name: Scarf, refundable: 20.20}]}
  judge: {request: {items: [{sku: SOCK, amount: 9.90, reason: quality}, {sku: SOCK, amount: 9.90, reason: other}]}}
  expect: {skill: item_refund, tools: [query_order_lines], outcome: stopped}

- id: an-item-from-another-order-is-refused
  input: 帽子和袜子这两件退款
  context: {order_id: K3007}
  mocks:
    query_order_lines:
      returns: {status: delivered, amount: 80, refunded: 0, lines: [{sku: SOCK, name: Socks, refundable: 9.90}, {sku: SCARF, name: Scarf, refundable: 20.20}]}
  judge: {request: {items: [{sku: SOCK, amount: 9.90, reason: other}, {sku: HAT, amount: 15, reason: other}]}}
  expect: {skill: item_refund, tools: [query_order_lines], outcome: stopped, reply: 本单内的商品}

- id: no-item-named-asks-which
  input: 我想退其中几件的钱
  context: {order_id: K3008}
  mocks:
    query_order_lines:
      returns: {status: delivered, amount: 80, refunded: 0, lines: [{sku: SOCK, name: Socks, refundable: 9.90}, {sku: SCARF, name: Scarf, refundable: 20.20}]}
  judge: {request: {items: []}}
  expect: {skill: item_refund, tools: [query_order_lines], outcome: stopped, reply: 想退哪几件}

- id: a-changed-list-is-not-a-yes
  input: Please refund two items, socks and scarf
  turns: ["yes, and the gloves as well"]
  context: {order_id: K3009}
  mocks:
    query_order_lines:
      returns: {status: delivered, amount: 80, refunded: 0, lines: [{sku: SOCK, name: Socks, refundable: 9.90}, {sku: SCARF, name: Scarf, refundable: 20.20}]}
  judge: {request: {items: [{sku: SOCK, amount: 9.90, reason: quality}, {sku: SCARF, amount: 20.20, reason: changed_mind}]}}
  expect: {skill: item_refund, tools: [query_order_lines], outcome: waiting, reply: US$30.1 in all}

- id: a-no-refunds-no-item
  input: 其中两件想退钱，袜子和围巾
  turns: [先不用]
  context: {order_id: K3010}
  mocks:
    query_order_lines:
      returns: {status: delivered, amount: 80, refunded: 0, lines: [{sku: SOCK, name: Socks, refundable: 9.90}, {sku: SCARF, name: Scarf, refundable: 20.20}]}
  judge: {request: {items: [{sku: SOCK, amount: 9.90, reason: quality}, {sku: SCARF, amount: 20.20, reason: changed_mind}]}}
  expect: {skill: item_refund, tools: [query_order_lines], outcome: stopped, reply: 本次没有退款}

- id: no-item-refund-in-transit
  input: It hasn't come yet, but refund only the scarf
  context: {order_id: K3011}
  mocks:
    query_order_lines:
      returns: {status: shipped, amount: 80, refunded: 0, lines: [{sku: SOCK, name: Socks, refundable: 9.90}, {sku: SCARF, name: Scarf, refundable: 20.20}]}
  expect: {skill: item_refund, tools: [query_order_lines], outcome: stopped, reply: on its way}

- id: a-failed-item-stops-the-rest
  input: refund both items pls
  turns: [sure]
  context: {order_id: K3012}
  mocks:
    query_order_lines:
      returns: {status: delivered, amount: 80, refunded: 0, lines: [{sku: SOCK, name: Socks, refundable: 9.90}, {sku: SCARF, name: Scarf, refundable: 20.20}]}
    issue_refund: {error: gateway 502}
  judge: {request: {items: [{sku: SOCK, amount: 9.90, reason: quality}, {sku: SCARF, amount: 20.20, reason: changed_mind}]}}
  expect: {skill: item_refund, tools: [query_order_lines, issue_refund], outcome: escalated}

- id: no-item-refund-when-the-order-times-out
  input: 这单能逐件退吗
  context: {order_id: K3013}
  mocks: {query_order_lines: {timeout: true}}
  expect: {skill: item_refund, tools: [query_order_lines], outcome: escalated}
