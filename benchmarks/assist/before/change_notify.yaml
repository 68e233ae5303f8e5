name: change-notify
inputs: {email: {type: string}}
steps:
  - id: create
    uses: http.request
    with: {method: POST, url: "https://id.example/accounts", json: {email: "${{ inputs.email }}"}}
output: {account: "${{ steps.create.body.id }}"}
tests:
  - name: it gives the account
    inputs: {email: a@shop.example}
    mocks: {create: {result: {body: {id: 7}}}}
    expect: {output: {account: 7}}
