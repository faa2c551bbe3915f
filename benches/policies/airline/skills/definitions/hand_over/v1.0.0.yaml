name: hand_over
description: Passes the conversation to a person. Use when no other skill can deal with the request. Not for something that the rules simply forbid.
triggers:
  keywords: [human agent, supervisor, real person]
  examples: [Put me through to a human agent, I want to talk to your supervisor, Is there a real person who can help?]
  exclusions: [no need for a person]
inputs: []
steps:
  - id: request
    type: llm_judge
    prompt: "Sum up the request for a colleague, and say whether it is beyond the other skills: {{input}}"
    output_key: request
    schema:
      type: object
      required: [summary, out_of_scope]
      properties: {summary: {type: string}, out_of_scope: {type: boolean}}
  - id: transfer_only_when_out_of_scope
    type: tool_call
    condition: request.out_of_scope
    on_fail: I can deal with that myself. Tell me what you need.
    tool: transfer_to_human_agents
    input_mapping: {summary: request.summary}
    output_key: transferred
  - {id: report, type: reply, message: A colleague will take it from here., outcome: escalated}
fallback: {on_tool_failure: fail}
