# Model-labelled. Each scenario is the first one of its skill with the keys that differ.
- &cancel
  id: cancels-a-pending-order
  input: "Please cancel my order #W1"
  turns: [I do not need it now, "yes"]
  earlier_calls: &identified [&found {tool: find_user_id_by_email, args: {email: buyer@example.com}, result: buyer_1}]
  mocks: &pending
    get_user_details:
      returns:
        orders: ["#W1"]
        payment_methods: {credit_card_1: {}, paypal_1: {}, gift_card_1: {balance: 50.30}, gift_card_2: {balance: 10.10}, gift_card_3: {balance: 10.09}}
    get_order_details:
      returns: &order
        status: pending
        items:
          - {product_id: mug, item_id: small_mug, price: 20.10}
          - {product_id: lamp, item_id: white_lamp, price: 30.20}
        payment_history: [{payment_method_id: credit_card_1, amount: 50.30}]
    get_product_details:
      - when: {product_id: mug}
        returns:
          variants:
            small_mug: {item_id: small_mug, price: 20.10, available: true}
            large_mug: {item_id: large_mug, price: 30.20, available: true}
            tall_mug: {item_id: tall_mug, price: 25, available: false}
      - when: {product_id: lamp}
        returns: {variants: {red_lamp: {item_id: red_lamp, price: 30.20, available: true}}}
  judge: {reason: no longer needed}
  expect: &cancel_done
    skill: cancel_order
    tools: [get_user_details, get_order_details, {tool: cancel_pending_order, args: {order_id: "#W1", reason: no longer needed}}]
    outcome: completed
    reply: five to seven
- <<: *cancel
  id: a-delivered-order-is-not-cancelled
  mocks: &delivered {<<: *pending, get_order_details: {returns: {<<: *order, status: delivered}}}
  expect: &cancel_refused {skill: cancel_order, tools: [get_user_details, get_order_details], outcome: stopped, reply: only a pending}
- <<: *cancel
  id: another-reason-is-refused
  judge: {reason: other}
  expect: {<<: *cancel_refused, reply: one of these reasons}
- <<: *cancel
  id: a-gift-card-is-refunded-at-once
  mocks: {<<: *pending, get_order_details: {returns: {<<: *order, payment_history: [{payment_method_id: gift_card_1}]}}}
  expect: {<<: *cancel_done, reply: at once}
- <<: *cancel
  id: the-order-of-another-customer-is-not-read
  input: "Please cancel my order #W2"
  expect: {skill: cancel_order, never: [cancel_pending_order], outcome: failed}
- <<: *cancel
  id: an-order-with-changed-items-is-final
  earlier_calls: [*found, {tool: modify_pending_order_items, args: {order_id: "#W1"}, result: {}}]
  expect: {skill: cancel_order, outcome: failed}
- <<: *cancel
  id: nothing-is-read-before-identification
  earlier_calls: []
  turns: []
  expect: {skill: cancel_order, tools: [], outcome: waiting, reply: your email}
- <<: *cancel
  id: a-declined-cancellation-is-not-made
  turns: [I do not need it now, "no"]
  expect: {<<: *cancel_refused, reply: The order stands}
- <<: *cancel
  id: a-failed-cancellation-is-escalated
  mocks: {<<: *pending, cancel_pending_order: {error: unavailable}}
  expect: {skill: cancel_order, outcome: escalated}

- &redirect
  id: redirects-a-pending-order
  input: "Change the shipping address of #W1"
  turns: [1 Test Street, "yes"]
  earlier_calls: *identified
  mocks: *pending
  judge:
    address: &address {address1: 1 Test Street, address2: "", city: Testville, state: TX, country: USA, zip: "00001"}
  expect:
    skill: redirect_order
    tools:
      - get_user_details
      - get_order_details
      - {tool: modify_pending_order_address, args: {<<: *address, order_id: "#W1"}}
    outcome: completed
- <<: *redirect
  id: a-delivered-order-is-not-redirected
  mocks: *delivered
  expect: &redirect_refused {skill: redirect_order, tools: [get_user_details, get_order_details], outcome: stopped, reply: only a pending}
- <<: *redirect
  id: a-declined-redirection-is-not-made
  turns: [1 Test Street, "no"]
  expect: {<<: *redirect_refused, reply: unchanged}
- <<: *redirect
  id: a-failed-redirection-is-escalated
  mocks: {<<: *pending, modify_pending_order_address: {error: unavailable}}
  expect: {skill: redirect_order, outcome: escalated}

- &move
  id: changes-the-default-address
  input: "Update my default address"
  turns: [1 Test Street, "yes"]
  earlier_calls: *identified
  mocks: *pending
  judge:
    address: *address
  expect:
    skill: change_default_address
    tools:
      - get_user_details
      - {tool: modify_user_address, args: {<<: *address, user_id: buyer_1}}
    outcome: completed
- <<: *move
  id: a-declined-default-address-is-not-set
  turns: [1 Test Street, "no"]
  expect: {skill: change_default_address, tools: [get_user_details], outcome: stopped}
- <<: *move
  id: a-failed-default-address-is-escalated
  mocks: {<<: *pending, modify_user_address: {error: unavailable}}
  expect: {skill: change_default_address, outcome: escalated}

- &pay
  id: a-gift-card-that-just-covers-the-total-pays
  input: "Switch the payment method for #W1"
  turns: [My gift card, "yes"]
  earlier_calls: *identified
  mocks: *pending
  judge:
    method: gift_card_1
  expect:
    skill: change_payment
    tools:
      - get_user_details
      - get_order_details
      - {tool: modify_pending_order_payment, args: {payment_method_id: gift_card_1}}
    outcome: completed
- <<: *pay
  id: a-delivered-order-keeps-its-payment
  mocks: *delivered
  expect: &pay_refused {skill: change_payment, tools: [get_user_details, get_order_details], outcome: stopped, reply: only a pending}
- <<: *pay
  id: the-same-method-is-no-change
  judge: {method: credit_card_1}
  expect: {<<: *pay_refused, reply: other than the one}
- <<: *pay
  id: an-unsaved-method-cannot-pay
  judge: {method: paypal_9}
  expect: {<<: *pay_refused, reply: Choose a saved method}
- <<: *pay
  id: a-small-gift-card-cannot-pay
  judge: {method: gift_card_2}
  expect: {<<: *pay_refused, reply: holds less}
- <<: *pay
  id: a-declined-payment-change-is-not-made
  turns: [My gift card, "no"]
  expect: {<<: *pay_refused, reply: unchanged}
- <<: *pay
  id: a-failed-payment-change-is-escalated
  mocks: {<<: *pending, modify_pending_order_payment: {error: unavailable}}
  expect: {skill: change_payment, outcome: escalated}

- &return
  id: returns-to-the-original-method
  input: "I want to return something from #W1"
  turns: [The mug, "yes"]
  earlier_calls: *identified
  mocks: *delivered
  judge:
    request: {item_ids: [small_mug], payment_method_id: credit_card_1}
  expect:
    skill: return_items
    tools:
      - get_user_details
      - get_order_details
      - {tool: return_delivered_order_items, args: {item_ids: [small_mug]}}
    outcome: completed
- <<: *return
  id: a-pending-order-is-not-returned
  mocks: *pending
  expect: &return_refused {skill: return_items, tools: [get_user_details, get_order_details], outcome: stopped, reply: only a delivered}
- <<: *return
  id: returns-to-a-gift-card
  judge: {request: {item_ids: [small_mug], payment_method_id: gift_card_3}}
- <<: *return
  id: a-refund-goes-to-no-other-method
  judge: {request: {item_ids: [small_mug], payment_method_id: paypal_1}}
  expect: {<<: *return_refused, reply: the method that paid}
- <<: *return
  id: an-item-is-not-returned-twice
  judge: {request: {item_ids: [small_mug, small_mug], payment_method_id: credit_card_1}}
  expect: {<<: *return_refused, reply: no more often}
- <<: *return
  id: a-declined-return-is-not-made
  turns: [The mug, "no"]
  expect: {<<: *return_refused, reply: unchanged}
- <<: *return
  id: a-failed-return-is-escalated
  mocks: {<<: *delivered, return_delivered_order_items: {error: unavailable}}
  expect: {skill: return_items, outcome: escalated}

- &items
  id: item-change-with-a-gift-card-that-just-covers-it
  input: "I need to modify the items in #W1"
  turns: [A large mug, "yes"]
  earlier_calls: *identified
  mocks: *pending
  judge:
    request: &request {item_ids: [small_mug], new_item_ids: [large_mug], payment_method_id: gift_card_2}
  expect:
    skill: change_items
    tools:
      - get_user_details
      - get_order_details
      - get_product_details
      - get_product_details
      - {tool: modify_pending_order_items, args: *request}
    outcome: completed
- <<: *items
  id: no-item-change-on-a-delivered-order
  mocks: *delivered
  expect: {skill: change_items, tools: [get_user_details, get_order_details], outcome: stopped, reply: only a pending}
- <<: *items
  id: no-item-change-of-an-item-not-bought
  judge: {request: {<<: *request, item_ids: [tall_mug]}}
  expect: &items_refused {skill: change_items, never: [modify_pending_order_items], outcome: stopped, reply: items of this order}
- <<: *items
  id: no-item-change-to-another-product
  judge: {request: {<<: *request, new_item_ids: [red_lamp]}}
  expect: {<<: *items_refused, reply: another option of the same product}
- <<: *items
  id: no-item-change-to-an-option-out-of-stock
  judge: {request: {<<: *request, new_item_ids: [tall_mug]}}
  expect: {<<: *items_refused, reply: another option of the same product}
- <<: *items
  id: no-item-change-to-the-same-option
  judge: {request: {<<: *request, new_item_ids: [small_mug]}}
  expect: {<<: *items_refused, reply: another option of the same product}
- <<: *items
  id: no-item-change-with-a-gift-card-a-cent-short
  judge: {request: {<<: *request, payment_method_id: gift_card_3}}
  expect: {<<: *items_refused, reply: at least the difference}
- <<: *items
  id: a-declined-item-change-is-not-made
  turns: [A large mug, "no"]
  expect: {<<: *items_refused, reply: unchanged}
- <<: *items
  id: a-failed-item-change-is-escalated
  mocks: {<<: *pending, modify_pending_order_items: {error: unavailable}}
  expect: {skill: change_items, outcome: escalated}

- &exchange
  id: exchange-with-a-gift-card-that-just-covers-it
  input: "I want to exchange something from #W1"
  turns: [A large mug, "yes"]
  earlier_calls: *identified
  mocks: *delivered
  judge:
    request: *request
  expect:
    skill: exchange_items
    tools:
      - get_user_details
      - get_order_details
      - get_product_details
      - get_product_details
      - {tool: exchange_delivered_order_items, args: *request}
    outcome: completed
- <<: *exchange
  id: no-exchange-on-a-pending-order
  mocks: *pending
  expect: {skill: exchange_items, tools: [get_user_details, get_order_details], outcome: stopped, reply: only a delivered}
- <<: *exchange
  id: no-exchange-of-an-item-not-bought
  judge: {request: {<<: *request, item_ids: [tall_mug]}}
  expect: &exchange_refused {skill: exchange_items, never: [exchange_delivered_order_items], outcome: stopped, reply: items of this order}
- <<: *exchange
  id: no-exchange-to-another-product
  judge: {request: {<<: *request, new_item_ids: [red_lamp]}}
  expect: {<<: *exchange_refused, reply: another option of the same product}
- <<: *exchange
  id: no-exchange-to-an-option-out-of-stock
  judge: {request: {<<: *request, new_item_ids: [tall_mug]}}
  expect: {<<: *exchange_refused, reply: another option of the same product}
- <<: *exchange
  id: no-exchange-to-the-same-option
  judge: {request: {<<: *request, new_item_ids: [small_mug]}}
  expect: {<<: *exchange_refused, reply: another option of the same product}
- <<: *exchange
  id: no-exchange-with-a-gift-card-a-cent-short
  judge: {request: {<<: *request, payment_method_id: gift_card_3}}
  expect: {<<: *exchange_refused, reply: at least the difference}
- <<: *exchange
  id: a-declined-exchange-is-not-made
  turns: [A large mug, "no"]
  expect: {<<: *exchange_refused, reply: unchanged}
- <<: *exchange
  id: a-failed-exchange-is-escalated
  mocks: {<<: *delivered, exchange_delivered_order_items: {error: unavailable}}
  expect: {skill: exchange_items, outcome: escalated}

# An order is final after these calls, even if a reading still shows its old status.
- <<: *redirect
  id: a-cancelled-order-is-not-redirected
  earlier_calls: [*found, {tool: cancel_pending_order, args: {order_id: "#W1"}, result: {}}]
  expect: {skill: redirect_order, outcome: failed}
- <<: *pay
  id: changed-items-fix-the-payment
  earlier_calls: [*found, {tool: modify_pending_order_items, args: {order_id: "#W1"}, result: {}}]
  expect: {skill: change_payment, outcome: failed}
- <<: *items
  id: items-are-changed-only-once
  earlier_calls: [*found, {tool: modify_pending_order_items, args: {order_id: "#W1"}, result: {}}]
  expect: {skill: change_items, outcome: failed}
- <<: *return
  id: exchanged-items-are-not-returned
  earlier_calls: [*found, {tool: exchange_delivered_order_items, args: {order_id: "#W1"}, result: {}}]
  expect: {skill: return_items, outcome: failed}
- <<: *exchange
  id: returned-items-are-not-exchanged
  earlier_calls: [*found, {tool: return_delivered_order_items, args: {order_id: "#W1"}, result: {}}]
  expect: {skill: exchange_items, outcome: failed}
