# Messages that mention one skill's subject and belong to another.

- id: damage-beats-return
  input: I need to return this blender, the jug came cracked
  expect: {skill: damaged_item}

- id: damage-beats-exchange
  input: 锅盖裂了，能换货吗
  expect: {skill: damaged_item}

- id: damage-beats-delay
  input: Three days late AND the frame is broken.
  expect: {skill: damaged_item}

- id: return-beats-refund
  input: 想退货退款，衣服吊牌还在
  expect: {skill: return_request}

- id: return-postage-is-not-a-quote
  input: Who covers return postage if I just don't like it?
  expect: {skill: return_request}

- id: return-address-is-not-an-address-change
  input: 退货地址发我一下
  expect: {skill: return_request}

- id: cancel-beats-refund
  input: Cancel it and refund me, I picked the wrong model
  expect: {skill: order_cancellation}

- id: cancelling-an-account-is-not-an-order
  input: cancel my account and erase my details
  expect: {skill: account_deletion}

- id: delay-beats-tracking
  input: 看物流比预计的到货日延迟了四天
  expect: {skill: late_delivery}

- id: delay-coupon-is-not-a-coupon-problem
  input: My friend got a voucher when hers was delayed. Mine's a week behind too.
  expect: {skill: late_delivery}

- id: loss-beats-tracking
  input: Tracking has it marked as delivered but my mailbox is empty
  expect: {skill: lost_parcel}

- id: loss-beats-refund
  input: 包裹都丢了，要么补发要么退钱
  expect: {skill: lost_parcel}

- id: customs-beats-delay
  input: 清关太慢了，是缺什么手续吗
  expect: {skill: customs_duty}

- id: customs-beats-invoice
  input: Customs are asking me for an invoice before they'll release it
  expect: {skill: customs_duty}

- id: double-charge-beats-refund
  input: 重复扣款的那笔请退回来
  expect: {skill: payment_failure}

- id: difference-is-not-a-refund
  input: Refund me the price difference, it went down overnight
  expect: {skill: price_protection}

- id: expense-claim-is-not-a-refund
  input: My employer will reimburse me if I can show a receipt
  expect: {skill: invoice_request}

- id: invoice-address-is-not-delivery
  input: 发票上要印公司地址和电话
  expect: {skill: invoice_request}

- id: size-advice-is-not-an-exchange
  input: I'm usually between M and L, what size would you go for in the parka?
  expect: {skill: pre_sales}

- id: restock-beats-size-advice
  input: 尺码表上我该穿 L，可是 L 售罄了
  expect: {skill: restock_alert}

- id: manager-beats-complaint
  input: I have a complaint and I'll only discuss it with a supervisor
  expect: {skill: human_handoff}

- id: person-beats-refund
  input: 退款的事我只跟人工谈
  expect: {skill: human_handoff}

- id: broken-promise-beats-refund
  input: I was promised a refund on the 3rd and I'm still out of pocket
  expect: {skill: after_sales_email}

- id: dispatch-is-not-tracking
  input: 付完款三天了，请问发货了吗
  expect: {skill: order_query}
