"""This feature starts jobs from a launch form: at once, at a set time, or from a draft.

Start with `service.py`.
"""
