name: basket
description: >-
  The input `lines` is a list of {sku, quantity}. In one case, a step `price` gets https://shop.example/prices/SKU for
  each line, whose JSON has `price`. The output is {total, lines}: the sum of price times quantity, rounded to cents,
  and the number of lines. An empty basket totals 0.
inputs: {lines: {type: array}}
steps:
  - id: amounts
    each: ${{ inputs.lines }}
    steps: [{id: price, uses: http.request, with: {url: "https://shop.example/prices/${{ it.sku }}"}}]
    output: ${{ steps.price.body.price * it.quantity }}
output: {total: "${{ round(sum(steps.amounts), 2) }}", lines: "${{ size(inputs.lines) }}"}
tests:
  - name: two lines
    inputs: {lines: [{sku: a, quantity: 3}, {sku: b, quantity: 1}]}
    mocks: {price: [{result: {body: {price: 0.1}}}, {result: {body: {price: 5}}}]}
    expect: {output: {total: 5.3, lines: 2}}
  - {name: empty, inputs: {lines: []}, expect: {output: {total: 0, lines: 0}}}
