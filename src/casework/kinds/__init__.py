"""Each folder here is a kind of agent other than a Python function, or the assistant that writes workflows.

A kind turns what it has into an `AgentDefinition`, so the core runs it like any other agent. Start with a
kind's `agent.py`. The folders use the same file names as the features.
"""
