name: change-a-bug
inputs: {id: {type: string}, price: {type: number}}
steps:
  - {id: customer, uses: http.request, with: {url: "https://crm.example/customers/${{ inputs.id }}"}}
output: {price: "${{ inputs.price - inputs.price * steps.customer.body.discount / 100 }}"}
tests:
  - name: a tenth off
    inputs: {id: C, price: 100}
    mocks: {customer: {result: {body: {discount: 10}}}}
    expect: {output: {price: 90}}
