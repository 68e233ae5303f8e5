name: change-limit
inputs: {amount: {type: number}}
steps:
  - {id: review, if: inputs.amount >= 100, uses: human.ask}
output: {approved: "${{ steps.review == null || steps.review.approved }}"}
tests:
  - name: a large amount is reviewed
    inputs: {amount: 100}
    mocks: {review: {result: {approved: true}}}
    expect: {ran: [review]}
