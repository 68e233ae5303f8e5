"""A chat agent talks with a person in turns, and can spawn workers.

Start with `agent.py`, and then `loop.py`.
"""
