"""This package loads a project's agents and its `casework.toml`, and describes them to the runtime.

Start with `loader.py` and `definition.py`.
"""
