"""This feature lets somebody without an account answer one question, by the link that they were sent.

Start with `service.py`. The link is made in `features/inbox/links.py` and mailed by `features/notifications`.
"""
