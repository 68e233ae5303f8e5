"""Keeping the record of jobs that run elsewhere."""
