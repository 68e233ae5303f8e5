"""Every way in which the ledger is read. Each is a function of a connection that `Ledger.read` runs."""
