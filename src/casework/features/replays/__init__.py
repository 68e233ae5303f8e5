"""This feature runs today's code on past cases without any effect, and compares the outcomes.

Start with `service.py`, which starts a replay, and `running.py`, which works through its cases. One case is a
`ReplayPass`, which gets the outcomes of its calls from a `RecordedOutcomes`.
"""
