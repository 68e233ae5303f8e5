# Needs a model, an SMTP server, and for its webhook the secret `form_secret`, all described in the docs.
name: enquiries
description: Sorts an enquiry from a website's form, drafts a reply, and sends it once a person has read it.

inputs:
  email: {type: string, format: email}
  message: {type: string, format: long-text, minLength: 1}

triggers:
  - webhook: {secret: form_secret}
    inputs:
      email: ${{ body.fields.email }}
      message: ${{ body.fields.message }}

steps:
  - id: draft
    title: Draft a reply
    uses: llm.generate
    with:
      instructions: Sort this enquiry, and draft a short, friendly reply. Promise no prices or dates.
      prompt: ${{ inputs.message }}
      fields:
        kind: {enum: [sales, support, spam]}
        reply: {type: string}

  - id: answer
    if: ${{ steps.draft.kind != 'spam' }}
    steps:
      - id: review
        title: Send this reply to ${{ inputs.email }}?
        uses: human.ask
        with:
          show: ${{ inputs.message }}
          due: 1d
          fields:
            reply:
              type: string
              format: long-text
              default: ${{ steps.draft.reply }}
            send: {type: boolean}
      - id: send
        if: ${{ steps.review.send }}
        uses: email.send
        retries: 3
        with:
          to: ${{ inputs.email }}
          subject: Your enquiry
          body: ${{ steps.review.reply }}

output:
  kind: ${{ steps.draft.kind }}
  answered: ${{ steps.send != null }}

tests:
  - name: the reply goes out as the person left it
    inputs: &enquiry {email: buyer@shop.example, message: "Do you ship to Norway?"}
    mocks:
      draft: {result: {kind: sales, reply: We do.}}
      review: {result: {reply: "We do, every week.", send: true}}
      send: {result: {}}
    expect:
      output: {kind: sales, answered: true}
      with:
        send: {to: buyer@shop.example, body: "We do, every week."}

  - name: spam bothers nobody
    inputs: *enquiry
    mocks:
      draft: {result: {kind: spam, reply: ""}}
    expect: {skipped: [review, send], output: {kind: spam, answered: false}}

  - name: an enquiry needs an address to answer to
    inputs: {email: nobody, message: Hello}
    expect: {status: failed, error: email}
