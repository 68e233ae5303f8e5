"""This package is the `casework` command.

Start with `commands.py`, which declares every command and option. Most commands call the JSON API through
`client.py`.
"""

from casework.cli.commands import main

__all__ = ["main"]
