name: contacts
description: >-
  Keep a resource `contacts`, with the key `email` and the field `name`. The inputs are `email` and `name`. Trim the
  address and make it lower case. A step `find` gets its row. Only if there is none, a step `add` stores one. The output
  is {email, added}.
inputs: {email: {type: string}, name: {type: string}}
resources: {contacts: {key: email, fields: {email: {type: string}, name: {type: string}}}}
steps:
  - {id: tidy, uses: data.set, with: {email: "${{ inputs.email.trim().lowerAscii() }}"}}
  - {id: find, uses: resource.get, with: {resource: contacts, key: "${{ steps.tidy.email }}"}}
  - id: add
    if: steps.find == null
    uses: resource.put
    with: {resource: contacts, values: {email: "${{ steps.tidy.email }}", name: "${{ inputs.name }}"}}
output: {email: "${{ steps.tidy.email }}", added: "${{ steps.find == null }}"}
tests:
  - name: new
    inputs: {email: " Ada@Shop.example ", name: Ada}
    mocks: {find: {result: null}, add: &row {result: {email: ada@shop.example, name: Ada}}}
    expect:
      output: {email: ada@shop.example, added: true}
      with: {find: {key: ada@shop.example}, add: {values: {email: ada@shop.example, name: Ada}}}
  - name: known
    inputs: {email: ada@shop.example, name: Ada}
    mocks: {find: *row}
    expect: {output: {email: ada@shop.example, added: false}}
