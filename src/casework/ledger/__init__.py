"""The ledger: tables, migrations and queries. All SQL is here."""
