"""This package keeps the record of the jobs that run elsewhere.

Start with `reports.py`, and then `merging.py`.
"""
