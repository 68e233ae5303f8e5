"""Schedules start a job again and again, by a cron expression.

Start with `service.py`.
"""
