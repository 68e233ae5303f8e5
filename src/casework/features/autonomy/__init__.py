"""This feature accepts an agent's suggestions by itself, once people's answers have shown them to be right.

Start with `evidence.py` for the statistics, and `hooks.py` for what happens when a question is asked.
"""
