"""The one catalog of tools, for workflows and for models: built in, from plugins, and from MCP servers.

Describing a tool imports nothing of the runtime, so that checking and testing a workflow start quickly.
"""
