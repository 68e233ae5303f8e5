"""Workflows are agents that are written in YAML, together with their tests.

Start with `language/`. `agent.py` runs a workflow on real cases, and `published.py` keeps the versions in
force.
"""
