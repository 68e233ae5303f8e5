"""Carry a workspace's setup to another one: `casework export` and `casework apply`.

The setup is what people have made in the console. It spans features and kinds of agent, so it is put together
here. Start with `models.py`, which is the format of the file.
"""
