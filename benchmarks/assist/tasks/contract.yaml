name: contract
description: >-
  A step `send` emails the input `email` a request to sign. A step `signed` then waits up to seven days for the event
  `signed`, whose data has `by`. If it does not come, that step fails, but the case does not, and a step `chase`
  emails the same address again. The output is {signed_by}, or null for that field.
inputs: {email: {type: string}}
steps:
  - {id: send, uses: email.send, with: &mail {to: "${{ inputs.email }}", subject: Please sign, body: Please sign.}}
  - {id: signed, uses: event.wait, timeout: 7d, continue_on_error: true, with: {event: signed}}
  - {id: chase, if: steps.signed == null, uses: email.send, with: *mail}
output: {signed_by: "${{ steps.signed == null ? null : steps.signed.by }}"}
tests:
  - name: signed
    inputs: {email: a@shop.example}
    mocks: {send: {result: {}}, signed: {result: {by: Ada}}}
    expect: {skipped: [chase], output: {signed_by: Ada}, with: {signed: {event: signed}}}
  - name: chased
    inputs: {email: a@shop.example}
    mocks: {send: {result: {}}, signed: {error: No event came}, chase: {result: {}}}
    expect: {ran: [chase], output: {signed_by: null}}
  - name: not sent
    inputs: {email: a@shop.example}
    mocks: {send: {error: No such mailbox}}
    expect: {status: failed, skipped: [signed]}
