"""This library extracts the text of files and web pages.

Start with `text.py`.
"""
