"""This package has the SQL of chat.

Start with `threads.py`.
"""
