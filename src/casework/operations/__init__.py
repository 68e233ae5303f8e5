"""What a person can do, one function each. The API, the console and the commands all come here."""
