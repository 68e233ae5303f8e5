"""Casework: run AI agents on real business work and stay in control."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from casework.model.blocks import Chart, Metric, Table, Text
    from casework.model.errors import (
        AgentError,
        CaseFailed,
        CaseworkError,
        DelegationFailed,
        ModelError,
        RunnerCrashed,
    )
    from casework.runtime.agent import Agent
    from casework.runtime.case import Case
    from casework.runtime.inputs import Document, File, LongText
    from casework.runtime.items import CaseResult
    from casework.runtime.job import Job, StartedCase
    from casework.runtime.resources import Resource
    from casework.runtime.scope import Mission
    from casework.runtime.step import Step, current_step
    from casework.runtime.tools import Tool
    from casework.runtime.views import View

__all__ = [
    "Agent",
    "AgentError",
    "Case",
    "CaseFailed",
    "CaseResult",
    "CaseworkError",
    "Chart",
    "DelegationFailed",
    "Document",
    "File",
    "Job",
    "LongText",
    "Metric",
    "Mission",
    "ModelError",
    "Resource",
    "RunnerCrashed",
    "StartedCase",
    "Step",
    "Table",
    "Text",
    "Tool",
    "View",
    "current_step",
]

_HOMES = (
    "model.errors",
    "runtime.agent",
    "runtime.job",
    "runtime.inputs",
    "runtime.step",
    "runtime.tools",
    "runtime.views",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Import on first use, so that the command line starts without the runtime."""
        if name in __all__:
            for home in _HOMES:
                if hasattr(module := import_module(f"casework.{home}"), name):
                    return getattr(module, name)
        raise AttributeError(f"module 'casework' has no attribute {name!r}")
