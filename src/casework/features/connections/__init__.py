"""A connection is a named outside service with its address, its credentials and its limits.

Start with `clients.py`, which makes the HTTP clients that steps use.
"""
