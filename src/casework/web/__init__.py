"""The JSON API and the console: thin fronts over `operations`."""
