"""The ledger is the database in which all work is recorded, on SQLite or PostgreSQL.

Start with `tables.py` for what is stored, and `ledger.py` for how it is read and changed. A change is a
function of the `UnitOfWork`, which `writer.py` commits together with others. `working_set.py` and
`transactions.py` are why a commit takes one round trip. `hooks.py` has the extension points.
"""
