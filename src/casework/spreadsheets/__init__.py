"""This library reads tables as people save them, and writes them so that a spreadsheet shows text as text.

Start with `rows.py` for reading, and `writing.py` for writing.
"""
