name: shipping
description: >-
  Work out shipping from the inputs `kilos` (a number) and `express` (true or false, by default false). Up to and
  including 2 kilos it costs 5, up to and including 10 it costs 9, and above that 9 plus 1.5 for each kilo over 10.
  Express doubles it. The output is {price}.
inputs: {kilos: {type: number}, express: {type: boolean, default: false}}
steps:
  - id: base
    uses: data.set
    with:
      price: "${{ inputs.kilos <= 2 ? 5.0 : inputs.kilos <= 10 ? 9.0 : 9.0 + (inputs.kilos - 10) * 1.5 }}"
output: {price: "${{ steps.base.price * (inputs.express ? 2 : 1) }}"}
tests:
  - {name: light, inputs: {kilos: 2}, expect: {output: {price: 5}}}
  - {name: middle, inputs: {kilos: 10, express: true}, expect: {output: {price: 18}}}
  - {name: heavy, inputs: {kilos: 13}, expect: {output: {price: 13.5}}}
