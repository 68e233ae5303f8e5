"""The managed Restate server and our Restate service. Only this room imports `restate`."""
