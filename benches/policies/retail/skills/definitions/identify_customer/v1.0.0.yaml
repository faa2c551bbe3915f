name: identify_customer
description: Finds out who the customer is, and reads their profile. Use before any other help. Not for a second person in one conversation.
triggers:
  keywords: [sign in, my profile, verify me]
  examples: [I would like to sign in, What is in my profile?, Please verify me first]
  exclusions: [someone else]
inputs: []
steps:
  - id: not_yet_identified
    type: condition
    condition: calls('find_user_id_by_email') == [] and calls('find_user_id_by_name_zip') == []
    then:
      - {id: ask_identity, type: ask, message: "What is your email, or else your name and zip code?", output_key: identity_words}
      - id: identity
        type: llm_judge
        prompt: "Give the email, or else the name and zip code, in: {{identity_words}}"
        output_key: identity
        schema:
          type: object
          properties: {email: {type: string}, first_name: {type: string}, last_name: {type: string}, zip: {type: string}}
          anyOf: [{required: [email]}, {required: [first_name, last_name, zip]}]
      - id: gave_email
        type: condition
        condition: identity.email is defined
        then:
          - {id: find_by_email, type: tool_call, tool: find_user_id_by_email, input_mapping: {email: identity.email}, output_key: found}
        else:
          - id: find_by_name
            type: tool_call
            tool: find_user_id_by_name_zip
            input_mapping: {first_name: identity.first_name, last_name: identity.last_name, zip: identity.zip}
            output_key: found
  - id: read_profile
    type: tool_call
    tool: get_user_details
    input_mapping:
      user_id: result('find_user_id_by_email') if calls('find_user_id_by_email') else result('find_user_id_by_name_zip')
    output_key: profile
