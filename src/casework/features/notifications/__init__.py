"""Notifications tell people of open questions and of budgets that are nearly spent.

Start with `sending.py`. A new way to send them is a subclass of the class in `channel.py`.
"""
