"""This package runs a Pydantic AI agent in a case, with each of its model calls and tool calls as a step.

Start with `_steps.py`.
"""

from casework.pydantic_ai._steps import Steps

__all__ = ["Steps"]
