"""Budgets limit what a job, a mission, an agent or the workspace may spend.

Start with `hooks.py`, which shows what happens at the gate, and then `tracker.py` and `budget_queue.py`.
"""
