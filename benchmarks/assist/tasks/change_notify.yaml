name: change-notify
description: >-
  After the account is made, a step `welcome` should email the new person. If that email fails, the case must still
  complete. Add `welcomed` to the output, to say whether it went out.
inputs: {email: {type: string}}
steps:
  - id: create
    uses: http.request
    with: {method: POST, url: "https://id.example/accounts", json: {email: "${{ inputs.email }}"}}
  - id: welcome
    uses: email.send
    continue_on_error: true
    with: {to: "${{ inputs.email }}", subject: Welcome, body: Hi}
output: {account: "${{ steps.create.body.id }}", welcomed: "${{ errors.welcome == null }}"}
tests:
  - name: welcomed
    inputs: &new {email: a@shop.example}
    mocks: {create: &made {result: {body: {id: 7}}}, welcome: {result: {}}}
    expect: {output: {account: 7, welcomed: true}}
  - name: the email fails
    inputs: *new
    mocks: {create: *made, welcome: {error: Full}}
    expect: {output: {account: 7, welcomed: false}}
  - {name: no account, inputs: *new, mocks: {create: {error: Taken}}, expect: {status: failed, skipped: [welcome]}}
