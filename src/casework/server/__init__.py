"""One process that is the whole of Casework: the ledger, the runner, the engine and the web server."""
