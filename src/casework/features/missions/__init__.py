"""This feature makes and edits missions, and has the console's first page.

Start with `service.py`.
"""
