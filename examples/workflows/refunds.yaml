# To run it, put your shop's address in, allow its host in casework.toml, and set `shop_token` under Settings.
name: refunds
description: Refunds orders. One over the limit needs a person, and none is paid twice.

inputs:
  orders: {type: array, items: {type: string}, description: One order number to a line.}
  limit: {type: number, default: 100}

cases:
  each: ${{ inputs.orders }}
  title: Order ${{ item }}

steps:
  - id: lookup
    title: Look the order up
    uses: http.request
    retries: 3
    with:
      url: https://shop.example/orders/${{ item }}
      headers: &signed_in
        Authorization: Bearer ${{ secrets.shop_token }}

  - id: owed
    title: Add up what was returned
    uses: data.set
    with:
      amount: ${{ sum(steps.lookup.body.lines.filter(line, line.returned).map(line, line.price)) }}

  - id: approve
    if: ${{ steps.owed.amount > inputs.limit }}
    title: Refund ${{ steps.owed.amount }} dollars?
    uses: human.ask
    timeout: 3d
    with:
      show: ${{ steps.lookup.body }}
      default: {approved: false}

  - id: refund
    if: ${{ steps.owed.amount > 0 && (steps.approve == null || steps.approve.approved) }}
    steps:
      - id: pay
        uses: http.request
        effect: refund
        once: true
        with:
          method: POST
          url: https://shop.example/orders/${{ item }}/refunds
          headers: *signed_in
          json:
            amount: ${{ steps.owed.amount }}
      - id: tell
        title: Tell the customer
        uses: email.send
        retries: 2
        continue_on_error: true
        with:
          to: ${{ steps.lookup.body.email }}
          subject: Your refund for order ${{ item }}
          body: We have refunded $${{ '%.2f'.format([double(steps.owed.amount)]) }}.

output:
  refunded: "${{ steps.refund == null ? 0 : steps.owed.amount }}"
  told: ${{ steps.tell != null }}

tests:
  - name: a small refund needs no approval
    inputs: {orders: [A/17]}
    mocks: &small
      lookup:
        result:
          body:
            email: customer@shop.example
            lines: [{price: 19.9, returned: true}, {price: 0.2, returned: true}, {price: 500, returned: false}]
      pay: {result: {status: 201}}
      tell: {result: {}}
    expect:
      skipped: [approve]
      output: [{refunded: 20.1, told: true}]
      with:
        pay: {url: "https://shop.example/orders/A%2F17/refunds", json: {amount: 20.1}}
        tell: {body: We have refunded $20.10.}

  - name: a large refund that is refused is not paid
    inputs: {orders: [A17], limit: 10}
    mocks: {<<: *small, approve: {result: {approved: false}}}
    expect: {skipped: [pay, tell], output: [{refunded: 0, told: false}]}

  - name: an email that fails does not undo the refund
    inputs: {orders: [A17]}
    mocks: {<<: *small, tell: {error: The mailbox is full}}
    expect: {status: completed, output: [{refunded: 20.1, told: false}]}

  - name: an order that the shop does not know fails its case
    inputs: {orders: [A18]}
    mocks:
      lookup: [{result: {status: 503}}, {result: {status: 404}}]
    expect: {status: failed, error: answered 404}
