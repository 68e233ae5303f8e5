# Runs as it is:  casework run supplier-payments --project examples --input @examples/invoices.csv
name: supplier-payments
description: Screens invoices before a payment run. A new or changed bank account needs a person.

inputs:
  invoices:
    type: array
    items:
      type: object
      properties:
        number: {type: string}
        supplier: {type: string}
        iban: {type: string}
        amount: {type: number, exclusiveMinimum: 0}
      required: [number, supplier, iban, amount]
  approve_above: {type: number, default: 10000, description: Larger invoices always need a person.}

resources:
  suppliers:
    key: name
    fields:
      name: {type: string}
      iban: {type: string, title: IBAN}

cases:
  each: ${{ inputs.invoices }}
  title: ${{ item.supplier }}, invoice ${{ item.number }}

steps:
  - id: facts
    parallel:
      - id: account
        title: Check the IBAN
        uses: iban.check
        with:
          iban: ${{ item.iban }}
      - id: known
        title: Look the supplier up
        uses: resource.get
        with:
          resource: suppliers
          key: ${{ item.supplier }}

  - id: risk
    title: Weigh the risk
    uses: data.set
    with:
      reason: >-
        ${{ steps.known == null ? 'This supplier is new.'
          : steps.known.iban != steps.account.iban ? 'The account has changed from ' + steps.known.iban + '.'
          : item.amount > inputs.approve_above ? 'The amount is large.'
          : null }}

  - id: review
    if: ${{ steps.account.valid && steps.risk.reason != null }}
    title: Pay this invoice?
    uses: human.ask
    with:
      show:
        why: ${{ steps.risk.reason }}
        amount: ${{ item.amount }}
        account: ${{ steps.account.iban }}
      fields:
        approved: {type: boolean, description: Confirm an account by calling a number that you already have.}

  - id: clear
    if: ${{ steps.account.valid && (steps.review == null || steps.review.approved) }}
    title: Remember the account
    uses: resource.put
    with:
      resource: suppliers
      values:
        name: ${{ item.supplier }}
        iban: ${{ steps.account.iban }}

output:
  invoice: ${{ item.number }}
  decision: "${{ !steps.account.valid ? 'bad IBAN' : steps.clear == null ? 'refused' : 'pay' }}"

tests:
  - name: a known account is paid without a question
    inputs: &small
      invoices: [{number: 007, supplier: Paper Mill, iban: gb82 west 1234 5698 7654 32, amount: 120}]
    mocks: &known
      known: {result: {name: Paper Mill, iban: GB82WEST12345698765432}}
      clear: {result: {}}
    expect:
      skipped: [review]
      output: [{invoice: 007, decision: pay}]

  - name: a changed account that is refused is not remembered
    inputs: *small
    mocks:
      known: {result: {name: Paper Mill, iban: DE89370400440532013000}}
      review: {result: {approved: false}}
    expect:
      skipped: [clear]
      output: [{invoice: 007, decision: refused}]
      assert: calls.review[0].show.why.contains('changed from DE89')

  - name: a large invoice needs a person
    inputs: {<<: *small, approve_above: 100}
    mocks: {<<: *known, review: {result: {approved: true}}}
    expect: {ran: [review, clear]}

  - name: a mistyped IBAN bothers nobody
    inputs:
      invoices: [{number: "8", supplier: Paper Mill, iban: GB82WEST12345698765433, amount: 120}]
    mocks: *known
    expect:
      skipped: [review, clear]
      output: [{invoice: "8", decision: bad IBAN}]
