"""This package puts the parts together, as a server or for tests. It is the only one that knows every
feature.

Start with `extensions.py` and `routes.py`, which list what is plugged in, and then `server.py`, which starts
it all.
"""
