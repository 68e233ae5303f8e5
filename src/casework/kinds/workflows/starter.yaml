name: expenses
description: Has a person approve an expense that is over $100.

inputs:
  purpose: {type: string}
  amount: {type: number}

steps:
  - id: review
    if: ${{ inputs.amount > 100 }}
    title: Approve ${{ inputs.purpose }}?
    uses: human.ask
    with:
      show: ${{ inputs }}
      fields:
        approved: {type: boolean}

output:
  approved: ${{ steps.review == null || steps.review.approved }}

tests:
  - name: a small expense needs nobody
    inputs: {purpose: a taxi, amount: 30}
    expect: {skipped: [review], output: {approved: true}}

  - name: a large expense can be refused
    inputs: {purpose: a piano, amount: 3000}
    mocks:
      review: {result: {approved: false}}
    expect: {ran: [review], output: {approved: false}}
