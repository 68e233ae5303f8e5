"""This feature has accounts, roles, invitations, API tokens and signing in.

Start with `sessions.py` for signing in, and `service.py` for managing people.
"""
