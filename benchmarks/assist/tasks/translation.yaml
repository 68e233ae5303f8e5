name: translation
description: >-
  A step `translate` has a model put the input `text` into the input `language`, as plain text. A step `review` lets a
  person correct it in a field `text`, which starts out as the model's translation. A step `keep` attaches the
  corrected text as an output with the filename translation.txt. The output is {edited}: whether they changed it.
inputs: {text: {type: string}, language: {type: string}}
steps:
  - {id: translate, uses: llm.generate, with: {prompt: "Into ${{ inputs.language }}: ${{ inputs.text }}"}}
  - {id: review, uses: human.ask, with: {fields: {text: {type: string, default: "${{ steps.translate.text }}"}}}}
  - {id: keep, uses: output.add, with: {filename: translation.txt, content: "${{ steps.review.text }}"}}
output: {edited: "${{ steps.review.text != steps.translate.text }}"}
tests:
  - name: corrected
    inputs: &hello {text: Hello, language: French}
    mocks: {translate: &salut {result: {text: Salut}}, review: {result: {text: Bonjour}}}
    expect:
      output: {edited: true}
      with: {keep: {content: Bonjour, filename: translation.txt}}
      assert: calls.review[0].fields.text.default == 'Salut'
  - {name: left, inputs: *hello, mocks: {translate: *salut, review: *salut}, expect: {output: {edited: false}}}
