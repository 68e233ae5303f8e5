"""This feature serves the outputs that steps make and the files that people upload.

Start with `api.py`.
"""
