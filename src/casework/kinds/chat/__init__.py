"""Chat agents: turns, the workers that they spawn, and their tools."""
