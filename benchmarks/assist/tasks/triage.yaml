name: triage
description: >-
  A step `classify` has a model sort the input `ticket` (text), giving the field `urgency`: low, normal or high. For a
  high one, a step `page` posts the JSON {"text": THE TICKET} to https://pager.example/alerts, with the secret
  `pager_token` as a bearer token. The output is {urgency, paged}.
inputs: {ticket: {type: string}}
steps:
  - id: classify
    uses: llm.generate
    with: {prompt: "${{ inputs.ticket }}", fields: {urgency: {enum: [low, normal, high]}}}
  - id: page
    if: steps.classify.urgency == 'high'
    uses: http.request
    with:
      method: POST
      url: https://pager.example/alerts
      headers: {Authorization: "Bearer ${{ secrets.pager_token }}"}
      json: {text: "${{ inputs.ticket }}"}
output: {urgency: "${{ steps.classify.urgency }}", paged: "${{ steps.page != null }}"}
tests:
  - name: high
    inputs: {ticket: It is on fire}
    mocks: {classify: {result: {urgency: high}}, page: {result: {status: 202}}}
    expect:
      output: {urgency: high, paged: true}
      with: {page: {method: POST, json: {text: It is on fire}}}
      assert: ["calls.classify[0].prompt.contains('on fire')", "has(calls.page[0].headers)"]
  - name: low
    inputs: {ticket: A typo}
    mocks: {classify: {result: {urgency: low}}}
    expect: {output: {urgency: low, paged: false}}
