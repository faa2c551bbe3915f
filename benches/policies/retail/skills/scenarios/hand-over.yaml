# Model-labelled.
- &transfer
  id: transfers-what-no-skill-covers
  input: Put me through to a human agent
  judge: {request: {summary: Wants an exception., out_of_scope: true}}
  expect: {skill: hand_over, tools: [{tool: transfer_to_human_agents, args: {summary: Wants an exception.}}], outcome: escalated}
- <<: *transfer
  id: keeps-what-a-skill-covers
  judge: {request: {summary: Wants a routine change., out_of_scope: false}}
  expect: {skill: hand_over, tools: [], outcome: stopped}
- <<: *transfer
  id: a-failed-transfer-fails
  mocks: {transfer_to_human_agents: {error: nobody is free}}
  expect: {skill: hand_over, tools: [transfer_to_human_agents], outcome: failed}
