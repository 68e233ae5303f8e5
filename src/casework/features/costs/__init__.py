"""This feature adds up charges by day, mission, agent and model, and lets admins correct them.

Start with `service.py`.
"""
