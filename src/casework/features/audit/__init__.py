"""Admins read the audit log here. The core writes it, in the same commit as each change.

Start with `service.py`.
"""
