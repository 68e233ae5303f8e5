"""This package stores Python values, forms, settings and exceptions as JSON, and gives them back unchanged.

Start with `codec.py`.
"""
