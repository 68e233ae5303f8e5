"""This package has the reads of the core's tables. Each is a function of a connection, run by `Ledger.read`.

Start with `common.py`, which has the paging and searching that the features' queries use too.
"""
