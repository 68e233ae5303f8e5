name: approval
inputs:
  amount: {type: integer}
steps:
  - id: double
    uses: data.set
    with: {amount: "${{ inputs.amount * 2 }}"}
  - id: review
    uses: human.ask
output: ${{ [steps.double.amount, steps.review.approved] }}
