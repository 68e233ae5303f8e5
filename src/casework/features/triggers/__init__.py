"""A trigger starts work without a person. This feature has their interface, their page and the webhooks.

Start with `trigger.py`. The mailboxes are in `features/mail`.
"""
