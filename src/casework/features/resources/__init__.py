"""Resources are the rows that a mission's jobs and operators share.

Start with `service.py`, and then `imports.py` for reading a spreadsheet into one.
"""
