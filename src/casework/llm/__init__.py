"""This library calls models. It has the providers, their prices and the tool loop, and leaves it to its
caller to make each call durable.

Start with `loop.py`, and then `exchange.py` for one call.
"""
