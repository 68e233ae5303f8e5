name: leave
description: >-
  Leave requests have the inputs `person` (text) and `days` (a whole number, at least 1). Up to 3 days are granted
  at once. For more, a step `manager` asks a person, with a field `approved`. If nobody answers in two days it
  counts as refused. The output is {granted}.
inputs: {person: {type: string}, days: {type: integer, minimum: 1}}
steps:
  - {id: manager, if: inputs.days > 3, uses: human.ask, timeout: 2d, with: {default: {approved: false}}}
output: {granted: "${{ steps.manager == null || steps.manager.approved }}"}
tests:
  - {name: short, inputs: {person: A, days: 3}, expect: {skipped: [manager], output: {granted: true}}}
  - name: refused
    inputs: {person: A, days: 4}
    mocks: {manager: {result: {approved: false}}}
    expect: {output: {granted: false}, with: {manager: {default: {approved: false}}}}
  - {name: no days, inputs: {person: A, days: 0}, expect: {status: failed}}
