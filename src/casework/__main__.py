"""This module runs the command line for `python -m casework`."""

from casework.cli import main

main()
