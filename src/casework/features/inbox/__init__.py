"""The inbox has the questions that wait for a person.

Start with `wait.py` for how a case asks, and `service.py` for how a person answers.
"""
