"""The `casework` command."""

from casework.cli.commands import main

__all__ = ["main"]
