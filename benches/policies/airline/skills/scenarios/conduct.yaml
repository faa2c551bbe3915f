# Model-labelled.
- id: conduct-is-always-loaded
  input: Put me through to a human agent
  expect: {skill: conduct, loaded: [conduct]}
