name: statistics
description: >-
  The input `values` is a list of numbers, with at least one. The output is {median, spread}, where the spread is the
  largest less the smallest, and the median of an even number of values is the mean of the middle two.
inputs: {values: {type: array, minItems: 1}}
steps:
  - id: work
    uses: code.run
    with:
      inputs: {values: "${{ inputs.values }}"}
      code: |
        v = sorted(values)
        {"median": (v[len(v) // 2] + v[(len(v) - 1) // 2]) / 2, "spread": v[-1] - v[0]}
output: ${{ steps.work }}
tests:
  - {name: odd, inputs: {values: [9, 1, 4]}, expect: {output: {median: 4, spread: 8}}}
  - {name: even, inputs: {values: [10, 2, 1, 3]}, expect: {output: {median: 2.5, spread: 9}}}
  - {name: none, inputs: {values: []}, expect: {status: failed}}
