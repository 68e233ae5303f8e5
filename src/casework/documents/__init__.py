"""This library reads documents: their text, their pages as pictures, and the parts of an email.

Start with `text.py`, which is what other packages call. The parsers run in the processes of `workers.py`.
"""
