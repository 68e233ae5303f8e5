"""Workflows: agents that are written in YAML, with their tests.

A text is read (`yaml_text`), compiled (`compiler`) and checked against what it uses (`checker`). One
`interpreter` runs it: on a case (`live`) or on mocks (`rehearsal`).
"""
