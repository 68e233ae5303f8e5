"""Agents, their jobs and cases, named steps, and the passes that run them."""
