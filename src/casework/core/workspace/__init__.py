"""This package has what every feature's operations need: the workspace, and the person who acts in it.

Start with `actor.py`, which checks a person's access and writes the audit log.
"""
