name: leads
description: >-
  The input `leads` is a list of {email, company}, in which `company` may be missing and an address may occur
  twice, in another letter case. The output is {emails, without_company}: the addresses in lower case, each once
  and in the order in which they first occur, and how many entries of the list have no company.
inputs: {leads: {type: array}}
steps:
  - id: work
    uses: code.run
    with:
      inputs: {leads: "${{ inputs.leads }}"}
      code: |
        {
            "emails": list({it["email"].lower(): 0 for it in leads}),
            "without_company": len([it for it in leads if not it.get("company")]),
        }
output: ${{ steps.work }}
tests:
  - name: doubles
    inputs:
      leads: [{email: Z@shop.example}, {email: a@shop.example, company: A}, {email: z@shop.example}]
    expect: {output: {emails: [z@shop.example, a@shop.example], without_company: 2}}
