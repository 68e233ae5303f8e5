name: digest
description: >-
  A step `orders` gets https://shop.example/orders, with the query parameter `day` set to the day before the job
  started, in UTC, such as 2031-02-28. Its JSON is a list of {total, cancelled}. The output is {day, count, revenue}
  of those that are not cancelled. It is to run each morning at 6, UTC.
triggers: [{cron: 0 6 * * *}]
steps:
  - id: when
    uses: data.set
    with: {day: "${{ string(timestamp(job.started_at) - duration('24h')).substring(0, 10) }}"}
  - id: orders
    uses: http.request
    with: {url: "https://shop.example/orders", query: {day: "${{ steps.when.day }}"}}
output:
  day: ${{ steps.when.day }}
  count: ${{ size(steps.orders.body.filter(it, !it.cancelled)) }}
  revenue: ${{ sum(steps.orders.body.filter(it, !it.cancelled).map(it, it.total)) }}
tests:
  - name: the first of a month
    started_at: 2031-03-01T06:00:00Z
    mocks:
      orders:
        result: {body: [{total: 10, cancelled: false}, {total: 99, cancelled: true}, {total: 2.5, cancelled: false}]}
    expect:
      output: {day: 2031-02-28, count: 2, revenue: 12.5}
      assert: calls.orders[0].url.contains('day=2031-02-28') || calls.orders[0].query.day == '2031-02-28'
