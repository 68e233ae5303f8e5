"""This feature notifies people in Slack, and lets them approve with a button there.

Start with `channel.py`, which posts the messages. `service.py` takes the clicks.
"""
