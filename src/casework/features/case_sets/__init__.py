"""This feature chooses past cases, pins them as a named set, and exports a set for `pydantic-evals`.

Start with `models.py`, whose `CaseChoice` a replay takes too.
"""
