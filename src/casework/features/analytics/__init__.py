"""Analytics show the progress, cost, speed and failures of a job or a mission.

Start with `store.py`, which works out the figures.
"""
