name: change-to-cases
description: >-
  It should take a list `orders` in place of one `order`, so that each is followed, and fails, by itself.
inputs: {orders: {type: array, items: {type: string}}}
cases: {each: "${{ inputs.orders }}"}
steps:
  - {id: track, uses: http.request, with: {url: "https://post.example/parcels/${{ item }}"}}
output: {order: "${{ item }}", state: "${{ steps.track.body.state }}"}
tests:
  - name: one of two fails
    inputs: {orders: [A, B]}
    mocks: {track: [{result: {status: 404}}, {result: {body: {state: sent}}}]}
    expect: {status: completed, output: [null, {order: B, state: sent}], error: "404"}
