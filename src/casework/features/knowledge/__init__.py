"""This feature keeps the documents of each mission, indexes them in the background, and searches them.

Start with `service.py` for what people do, `indexing.py` for how a file becomes passages, and `search.py`.
"""
