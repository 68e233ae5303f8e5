"""This package has the classes that an agent's code uses, which `casework` exports.

Start with `agent.py`, and then `context.py` for `step` and `llm`.
"""
