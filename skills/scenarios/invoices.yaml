- id: personal-invoice-on-the-last-day
  input: My insurer wants a receipt for the headphones I got six months ago.
  context: {order_id: M1201}
  mocks: {query_order: {returns: {status: delivered, days_since_order: 180}}}
  judge: {invoice_kind: personal}
  expect: {skill: invoice_request, tools: [query_order, {tool: create_invoice, args: {kind: personal}}, send_email], outcome: completed}

- id: business-invoice-carries-the-tax-number
  input: 这批显示器支架是公司采购的，税号给你了，麻烦开票
  context: {order_id: M1202, tax_id: 91310000TEST000001}
  mocks: {query_order: {returns: {status: shipped, days_since_order: 4}}}
  judge: {invoice_kind: business}
  expect: {skill: invoice_request, tools: [query_order, {tool: create_invoice, args: {kind: business, tax_id: 91310000TEST000001}}, send_email]}

- id: business-invoice-asks-for-the-tax-number
  input: pls make the invoice out to our GmbH rather than to me
  context: {order_id: M1203}
  mocks: {query_order: {returns: {status: paid, days_since_order: 0}}}
  judge: {invoice_kind: business}
  expect: {skill: invoice_request, tools: [query_order], outcome: stopped, reply: VAT or tax number}

- id: invoice-one-day-too-late
  input: 整理账本发现上半年有一单忘了要发票
  context: {order_id: M1204}
  mocks: {query_order: {returns: {status: delivered, days_since_order: 181}}}
  judge: {invoice_kind: personal}
  expect: {skill: invoice_request, tools: [query_order], outcome: stopped, reply: 180 天内}

- id: no-invoice-before-payment
  input: 能不能先给张收据，我拿去报销了再付钱
  context: {order_id: M1205}
  mocks: {query_order: {returns: {status: unpaid}}}
  expect: {skill: invoice_request, tools: [query_order], outcome: stopped}

- id: rejected-tax-number-goes-to-a-person
  input: VAT number is DE000, need the paperwork by month end
  context: {order_id: M1206, tax_id: DE000}
  mocks: {query_order: {returns: {status: delivered, days_since_order: 20}}, create_invoice: {error: invalid tax id}}
  judge: {invoice_kind: business}
  expect: {skill: invoice_request, tools: [query_order, create_invoice], outcome: escalated}

- id: invoice-email-times-out
  input: There was no invoice in the box, could you send one over?
  context: {order_id: M1207}
  mocks: {query_order: {returns: {status: delivered, days_since_order: 9}}, send_email: {timeout: true}}
  judge: {invoice_kind: personal}
  expect: {skill: invoice_request, tools: [query_order, create_invoice, send_email], outcome: escalated}
