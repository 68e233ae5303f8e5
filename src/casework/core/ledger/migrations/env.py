"""Alembic's entry point. `migrate.py` gives it a connection that is already in a transaction."""

from alembic import context

from casework.core.ledger.migrate import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
