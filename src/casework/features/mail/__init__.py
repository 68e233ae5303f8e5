"""This feature turns the messages in IMAP folders into cases and replies, and sends the mail of cases.

Start with `trigger.py` for what comes in, and `sending.py` for what goes out.
"""
