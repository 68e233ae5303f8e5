"""The tools that only a chat agent and its workers have."""
