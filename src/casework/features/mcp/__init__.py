"""This feature serves Casework as an MCP server.

Start with `tools.py`.
"""
