"""Tell people when work goes wrong, once for each cause, and again when that is over.

Start with `watching.py`. It takes in the jobs and cases that have ended, which `hooks.py` notes, and looks
for the states in `conditions.py`.
"""
