"""Retention deletes the data that is older than the workspace keeps.

All of it is in `hooks.py`.
"""
