"""The assistant writes and repairs workflows with a model. Its sessions are kept in Restate.

Start with `restate_sessions.py`, and then `restate_exchanges.py`.
"""
