"""This package has Casework's vocabulary as typed values, and its errors. It does no I/O.

Start with `status.py`, `ids.py` and `records.py`.
"""
