"""This package reads, checks and interprets the text of a workflow.

Start with `format.py`. A text goes through `yaml_text.py`, `compiler.py` and `checker.py`, and
`interpreter.py` runs it.
"""
