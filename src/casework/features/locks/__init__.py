"""A lock lets one case of a mission at a time into a part of its code.

Start with `store.py`.
"""
