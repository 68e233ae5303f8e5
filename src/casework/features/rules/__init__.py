"""Rules decide whether a step runs, waits for an approval or stops its case.

Start with `rulebook.py`, which judges a step, and `enforcement.py`, which carries the decision out.
"""
