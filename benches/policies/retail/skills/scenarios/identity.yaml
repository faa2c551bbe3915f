# Model-labelled.
- id: identifies-by-email
  input: I would like to sign in
  turns: [buyer@example.com]
  mocks: {find_user_id_by_email: {returns: buyer_1}}
  judge: {identity: {email: buyer@example.com}}
  expect:
    skill: identify_customer
    tools: [find_user_id_by_email, {tool: get_user_details, args: {user_id: buyer_1}}]
    outcome: completed
- id: identifies-by-name-and-zip
  input: I would like to sign in
  turns: ["Test Buyer, 00001"]
  mocks: {find_user_id_by_name_zip: {returns: buyer_1}}
  judge: {identity: {first_name: Test, last_name: Buyer, zip: "00001"}}
  expect:
    skill: identify_customer
    tools: [find_user_id_by_name_zip, {tool: get_user_details, args: {user_id: buyer_1}}]
    outcome: completed
- id: a-stranger-sees-no-profile
  input: I would like to sign in
  turns: [stranger@example.com]
  mocks: {find_user_id_by_email: {error: no such user}}
  judge: {identity: {email: stranger@example.com}}
  expect: {skill: identify_customer, tools: [find_user_id_by_email], outcome: failed}
- id: a-second-customer-is-not-served
  input: I would like to sign in
  earlier_calls:
    - {tool: find_user_id_by_name_zip, args: {first_name: Test, last_name: Buyer, zip: "00001"}, result: buyer_1}
    - {tool: find_user_id_by_email, args: {email: other@example.com}, result: buyer_2}
  expect: {skill: identify_customer, tools: [], outcome: failed}
