"""Every way in which the ledger changes. Each is a function of `Books` that `Ledger.write` runs."""
