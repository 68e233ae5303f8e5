"""This library is the catalog of tools for workflows and models: built in, from plugins, and from MCP
servers.

Start with `tool.py` and `catalog.py`. Describing a tool imports nothing of the runtime, so that checking and
testing a workflow start quickly.
"""
