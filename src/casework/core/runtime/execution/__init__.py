"""This package runs one pass of a case: it finds recorded steps, runs new ones, and notices when the case has
to wait.

Start with `passes.py` and `lifecycle.py`, and then `step_executor.py`.
"""
