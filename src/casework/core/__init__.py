"""The core records work and runs it. It imports no feature and no kind of agent.

Read `model/` for the vocabulary, then `ledger/` and `runtime/`. `extensions.py` explains how features plug
in.
"""
