name: booking
description: >-
  For the input `trip` (text), a step `reserve` posts to https://hotel.example/reservations, whose JSON has `id`. A step
  `charge` then posts to https://bank.example/charges. If the charge fails, a step `release` sends DELETE to
  https://hotel.example/reservations/ID. The output is {booked}.
inputs: {trip: {type: string}}
steps:
  - {id: reserve, uses: http.request, with: {method: POST, url: "https://hotel.example/reservations"}}
  - id: charge
    uses: http.request
    continue_on_error: true
    with: {method: POST, url: "https://bank.example/charges"}
  - id: release
    if: errors.charge != null
    uses: http.request
    with: {method: DELETE, url: "https://hotel.example/reservations/${{ steps.reserve.body.id }}"}
output: {booked: "${{ errors.charge == null }}"}
tests:
  - name: booked
    inputs: {trip: T}
    mocks: {reserve: &reserved {result: {body: {id: R7}}}, charge: {result: {status: 201}}}
    expect: {output: {booked: true}}
  - name: declined
    inputs: {trip: T}
    mocks: {reserve: *reserved, charge: {result: {status: 402}}, release: {result: {status: 204}}}
    expect:
      output: {booked: false}
      with: {release: {method: DELETE, url: "https://hotel.example/reservations/R7"}}
