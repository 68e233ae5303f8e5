"""The terms of a question say who may answer it and how many must approve. This feature enforces them, and
sends reminders and escalations.

Start with `store.py`.
"""
