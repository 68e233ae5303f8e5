name: stock
description: >-
  For each part number in the input `parts`, as a case of its own, a step `lookup` gets
  https://stock.example/parts/NUMBER, whose JSON has `count`. A 404 means that we do not carry it, and is no
  failure. Each case's output is {part, count}, with the count 0 for such a part.
inputs: {parts: {type: array, items: {type: string}}}
cases: {each: "${{ inputs.parts }}"}
steps:
  - {id: lookup, uses: http.request, with: {url: "https://stock.example/parts/${{ item }}", accept: [404]}}
output: {part: "${{ item }}", count: "${{ steps.lookup.status == 404 ? 0 : steps.lookup.body.count }}"}
tests:
  - name: known, unknown and refused
    inputs: {parts: [A/1, B, C]}
    mocks: {lookup: [{result: {body: {count: 4}}}, {result: {status: 404}}, {result: {status: 403}}]}
    expect:
      status: completed
      output: [{part: A/1, count: 4}, {part: B, count: 0}, null]
      assert: calls.lookup[0].url == 'https://stock.example/parts/A%2F1'
