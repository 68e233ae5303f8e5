"""Reading tables as people save them, into the rows of a form."""
