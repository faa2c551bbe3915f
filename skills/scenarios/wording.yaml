# Everyday wording, for routing alone.

- id: wants-cash-not-credit
  input: I don't want store credit, put it back on my card
  expect: {skill: refund_processing}

- id: wants-the-payment-back
  input: 那笔钱麻烦原路还给我
  expect: {skill: refund_processing}

- id: asks-when-it-comes
  input: roughly when will the parcel arrive?
  expect: {skill: logistics_tracking}

- id: asks-which-day-it-comes
  input: 我那个包裹哪天能送到呀
  expect: {skill: logistics_tracking}

- id: waiting-past-the-date
  input: We're way past the delivery date you gave and I'm still waiting
  expect: {skill: late_delivery}

- id: forgot-what-was-ordered
  input: remind me what I ordered on the 12th?
  expect: {skill: order_query}

- id: compares-two-products
  input: Pro 版和标准版区别大吗
  expect: {skill: pre_sales}

- id: asks-about-voltage
  input: does the hair dryer work on UK voltage
  expect: {skill: pre_sales}

- id: ordered-twice
  input: 手滑重复下单了，留一单就行
  expect: {skill: order_cancellation}

- id: moved-since-ordering
  input: We moved house last week, can it go to the new place?
  expect: {skill: address_change}

- id: will-not-power-on
  input: charged it overnight and it still won't turn on
  expect: {skill: damaged_item}

- id: crushed-in-transit
  input: 箱子被压扁了，里面的模型都变形了
  expect: {skill: damaged_item}

- id: company-heading
  input: 抬头能写我们公司吗
  expect: {skill: invoice_request}

- id: payment-keeps-failing
  input: my payment won't go through on any card
  expect: {skill: payment_failure}

- id: asks-to-be-told-of-stock
  input: 下次有货能通知我一下吗
  expect: {skill: restock_alert}

- id: asks-the-shipping-price
  input: how much is delivery to Portugal
  expect: {skill: shipping_quote}

- id: tired-of-the-bot
  input: 别让机器人回我了
  expect: {skill: human_handoff}

- id: chinese-with-an-english-keyword
  input: 你好，这单可以 refund 吗
  expect: {skill: refund_processing}

- id: full-width-letters
  input: ＩＮＶＯＩＣＥ ｐｌｅａｓｅ
  expect: {skill: invoice_request}

- id: emoji-and-no-punctuation
  input: mug arrived broken 😭😭
  expect: {skill: damaged_item}
