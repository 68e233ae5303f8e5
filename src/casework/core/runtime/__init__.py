"""The runtime runs agents' functions and records their steps.

Start with `runner.py`, which claims cases, and `execute.py`, which runs one pass of a case. Beneath them,
each of `api/`, `execution/`, `project/` and `values/` imports only from those that follow it.
"""
