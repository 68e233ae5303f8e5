name: rates
description: >-
  Convert the input `amount` from dollars into the input `currency`. A step `rates` gets
  https://rates.example/usd, whose JSON is like {"rates": {"EUR": 0.9}}. That service is flaky, so try it up to three
  times in all. The output is {converted}, rounded to cents, or null if there is no such currency.
inputs: {amount: {type: number}, currency: {type: string}}
steps:
  - {id: rates, uses: http.request, retries: 2, with: {url: "https://rates.example/usd"}}
output:
  converted: >-
    ${{ inputs.currency in steps.rates.body.rates
      ? round(inputs.amount * steps.rates.body.rates[inputs.currency], 2) : null }}
tests:
  - name: the third time
    inputs: {amount: 10.1, currency: EUR}
    mocks: {rates: [&down {result: {status: 503}}, *down, &up {result: {body: {rates: {EUR: 0.912}}}}]}
    expect: {output: {converted: 9.21}}
  - {name: unknown, inputs: {amount: 1, currency: XXX}, mocks: {rates: *up}, expect: {output: {converted: null}}}
  - name: no fourth time
    inputs: {amount: 1, currency: EUR}
    mocks: {rates: [*down, *down, *down, *up]}
    expect: {status: failed}
