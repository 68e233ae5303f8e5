"""A claim gives a key, such as an invoice's number, to exactly one case of a mission.

Start with `store.py`.
"""
