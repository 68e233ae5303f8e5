name: change-a-bug
description: >-
  Operators say that it fails for some customers, with "steps.customer.body has no 'discount'", and that 15 percent
  off 10 comes to 9 and not to 8.5. Mend both.
inputs: {id: {type: string}, price: {type: number}}
steps:
  - {id: customer, uses: http.request, with: {url: "https://crm.example/customers/${{ inputs.id }}"}}
output: {price: "${{ inputs.price - inputs.price * steps.customer.body.?discount.orValue(0) / 100.0 }}"}
tests:
  - name: no discount
    inputs: &ten {id: C, price: 10}
    mocks: {customer: {result: {body: {name: C}}}}
    expect: {output: {price: 10}}
  - name: fraction
    inputs: *ten
    mocks: {customer: {result: {body: {discount: 15}}}}
    expect: {output: {price: 8.5}}
