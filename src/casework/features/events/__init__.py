"""Events let another system send data to a case that waits for it.

Start with `wait.py` for the case's side, and `service.py` for the sender's.
"""
