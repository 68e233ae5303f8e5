"""A trigger starts jobs without a person. This feature has their interface, and the route for webhooks.

Start with `trigger.py`.
"""
