"""This package has the tools that only a chat agent and its workers have.

`../toolbox.py` chooses among them. Each tool's docstring is the description that the model reads.
"""
