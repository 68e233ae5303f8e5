name: change-to-cases
inputs: {order: {type: string}}
steps:
  - {id: track, uses: http.request, with: {url: "https://post.example/parcels/${{ inputs.order }}"}}
output: {order: "${{ inputs.order }}", state: "${{ steps.track.body.state }}"}
tests:
  - name: it gives the state
    inputs: {order: A}
    mocks: {track: {result: {body: {state: sent}}}}
    expect: {output: {order: A, state: sent}}
