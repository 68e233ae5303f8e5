"""This kind is for agents that run elsewhere: Supervaizer controllers, and programs that report by
themselves.

Start with `agent.py`, which starts a job there, `sync.py`, which follows it, and `store/reports.py`, which
records it.
"""
