"""This feature lets admins edit the settings of the workspace and of its agents.

Start with `service.py`.
"""
