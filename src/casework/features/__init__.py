"""Each feature is one folder, which holds all of it.

The folders use the same file names: `models.py`, `tables.py`, `store.py` for the SQL, `service.py` for what a
person can do, `api.py`, `pages.py`, `templates/`, and `hooks.py` for what plugs into the core. `schedules/`
is a small, complete example.
"""
