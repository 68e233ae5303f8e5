"""This package runs a workflow's tests on mocks, and makes a test from a real case.

Start with `suite.py`.
"""
