"""The console: pages drawn on the server, kept live over SSE."""
