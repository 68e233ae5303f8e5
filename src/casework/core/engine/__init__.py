"""The engine uses Restate to make sure that job loops run, also after a crash, and that timers fire.

Start with `dispatcher.py` and `service.py`. `engine.py` manages the Restate server of `casework dev`, and
`cluster.py` joins one that is shared.
"""
