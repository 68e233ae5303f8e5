"""Reading tables as people save them, and writing them for spreadsheets."""
