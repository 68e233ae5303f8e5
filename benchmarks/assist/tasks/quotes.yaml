name: quotes
description: >-
  Ask two carriers at the same time for the input `parcel` (text): a step `north` gets
  https://north.example/quotes/PARCEL and a step `south` gets https://south.example/quotes/PARCEL. Each gives JSON with
  `price`. Either may fail, and the other then wins. The output is {carrier, price} of the cheaper one, `north` on a
  tie, and null for both fields if both failed.
inputs: {parcel: {type: string}}
steps:
  - id: both
    parallel:
      - id: north
        uses: http.request
        continue_on_error: true
        with: {url: "https://north.example/quotes/${{ inputs.parcel }}"}
      - id: south
        uses: http.request
        continue_on_error: true
        with: {url: "https://south.example/quotes/${{ inputs.parcel }}"}
  - id: best
    uses: data.set
    with:
      carrier: >-
        ${{ steps.north != null && (steps.south == null || steps.north.body.price <= steps.south.body.price)
          ? 'north' : steps.south != null ? 'south' : null }}
output:
  carrier: ${{ steps.best.carrier }}
  price: "${{ steps.best.carrier == null ? null : steps.both[steps.best.carrier].body.price }}"
tests:
  - name: cheaper
    inputs: &parcel {parcel: P}
    mocks: {north: &nine {result: {body: {price: 9}}}, south: {result: {body: {price: 7.5}}}}
    expect: {output: {carrier: south, price: 7.5}}
  - {name: tie, inputs: *parcel, mocks: {north: *nine, south: *nine}, expect: {output: {carrier: north, price: 9}}}
  - name: one down
    inputs: *parcel
    mocks: {north: &down {error: Down}, south: *nine}
    expect: {output: {carrier: south, price: 9}}
  - name: both down
    inputs: *parcel
    mocks: {north: *down, south: *down}
    expect: {output: {carrier: null, price: null}}
