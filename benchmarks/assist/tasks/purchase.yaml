name: purchase
description: >-
  A purchase has the input `amount`. Under 1000 it is approved at once. From 1000, a step `manager` asks a person. From
  10000, if the manager approves, a step `finance` asks as well. Both have the field `approved`. The output is
  {approved, approvals}, with the number of people who approved.
inputs: {amount: {type: number}}
steps:
  - {id: manager, if: inputs.amount >= 1000, uses: human.ask}
  - {id: finance, if: inputs.amount >= 10000 && steps.manager.approved, uses: human.ask}
output:
  approved: ${{ [steps.manager, steps.finance].all(it, it == null || it.approved) }}
  approvals: ${{ size([steps.manager, steps.finance].filter(it, it != null && it.approved)) }}
tests:
  - {name: small, inputs: {amount: 999.99}, expect: {output: {approved: true, approvals: 0}}}
  - name: middle
    inputs: {amount: 1000}
    mocks: {manager: &yes {result: {approved: true}}}
    expect: {output: {approved: true, approvals: 1}}
  - name: finance refuses
    inputs: {amount: 10000}
    mocks: {manager: *yes, finance: &no {result: {approved: false}}}
    expect: {output: {approved: false, approvals: 1}}
  - name: the manager refuses
    inputs: {amount: 50000}
    mocks: {manager: *no}
    expect: {output: {approved: false, approvals: 0}}
