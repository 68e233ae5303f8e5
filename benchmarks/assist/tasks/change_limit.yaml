name: change-limit
description: >-
  Make the limit an input `limit`, by default 250. An amount of exactly the limit needs no approval.
inputs: {amount: {type: number}, limit: {type: number, default: 250}}
steps:
  - {id: review, if: inputs.amount > inputs.limit, uses: human.ask}
output: {approved: "${{ steps.review == null || steps.review.approved }}"}
tests:
  - {name: at the limit, inputs: {amount: 250}, expect: {output: {approved: true}}}
  - name: another limit
    inputs: {amount: 11, limit: 10}
    mocks: {review: {result: {approved: false}}}
    expect: {output: {approved: false}}
