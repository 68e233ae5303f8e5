name: reminders
description: >-
  The input `invoices` is a list of {number, email, due, paid}, where `due` is a date such as 2031-03-01. Make a
  case only of each unpaid invoice that was due before the day on which the job started, in UTC. A step `remind`
  emails its address, with the number in the subject. Each case's output is the number.
inputs: {invoices: {type: array}}
cases: {each: "${{ inputs.invoices.filter(it, !it.paid && it.due < job.started_at.substring(0, 10)) }}"}
steps:
  - id: remind
    uses: email.send
    with: {to: "${{ item.email }}", subject: "Invoice ${{ item.number }}", body: Due.}
output: ${{ item.number }}
tests:
  - name: only what is late and unpaid
    started_at: 2031-03-05T09:00:00Z
    inputs:
      invoices:
        - {number: I1, email: a@shop.example, due: 2031-03-04, paid: false}
        - {number: I2, email: b@shop.example, due: 2031-03-05, paid: false}
        - {number: I3, email: c@shop.example, due: 2031-01-01, paid: true}
    mocks: {remind: {result: {}}}
    expect:
      output: [I1]
      assert: ["string(calls.remind[0].subject).contains('I1')", size(calls.remind) == 1]
