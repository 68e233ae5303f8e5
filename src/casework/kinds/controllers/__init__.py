"""Agents that run elsewhere: Supervaizer controllers, and programs that report by themselves."""
