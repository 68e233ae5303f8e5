"""Groups are named lists of people, such as `finance`, by which a question says who may answer it.

Start with `service.py`.
"""
