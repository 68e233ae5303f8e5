"""This feature shows the previews, dashboards and buttons that an agent declares.

Start with `service.py` and `actions.py`.
"""
