"""This package is a model provider on loopback that follows a script, and is as strict as the real ones.

Start with `server.py` and `script.py`.
"""
