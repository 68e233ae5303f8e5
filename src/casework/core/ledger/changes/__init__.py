"""This package has the changes to the core's tables. Each is a function of a `UnitOfWork`, run by
`Ledger.write`.

Start with `claims.py`, `attempts.py` and `endings.py`, which are the beginning, the steps and the end of a
pass.
"""
