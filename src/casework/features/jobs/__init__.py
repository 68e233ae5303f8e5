"""This feature lets people follow, stop, pause, retry, export and delete jobs and their cases.

Start with `service.py`.
"""
