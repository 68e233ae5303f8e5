"""Find, export and erase all that the ledger holds about one person, or the data of one case.

Start with `service.py`. `app/holdings.py` lists the columns that can hold such data, and says what an erasure
does with the rows of each table.
"""
