"""Find cases across jobs by any words in them.

Start with `service.py`. A commit only queues the cases that it touched (`hooks.py`), and `indexing.py` reads
them later and puts their words into the database's full-text index.
"""
