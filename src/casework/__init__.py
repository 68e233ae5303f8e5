"""Casework runs AI agents on real business work, and keeps people in control of them.

This package exports what an agent's code needs. To learn the code behind it, start with
`docs/architecture.md` and then `core/`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from casework.core.model.blocks import Chart, Metric, Table, Text
    from casework.core.model.errors import (
        AgentError,
        CaseFailed,
        CaseworkError,
        Deadlock,
        DelegationFailed,
        MailBounced,
        ModelError,
        RunnerCrashed,
        UnreadableFile,
    )
    from casework.core.runtime.api.agent import Agent
    from casework.core.runtime.api.case import Case
    from casework.core.runtime.api.context import Mission
    from casework.core.runtime.api.inputs import Approval, Document, File, LongText
    from casework.core.runtime.api.job import Job, StartedCase
    from casework.core.runtime.api.knowledge import Citation, Passage
    from casework.core.runtime.api.mail import Mail
    from casework.core.runtime.api.resource import Resource
    from casework.core.runtime.api.step import Step, current_step
    from casework.core.runtime.api.tool import Tool
    from casework.core.runtime.api.views import View
    from casework.core.runtime.execution.items import CaseResult
    from casework.core.runtime.project.triggers import Mailbox, Webhook

__all__ = [
    "Agent",
    "AgentError",
    "Approval",
    "Case",
    "CaseFailed",
    "CaseResult",
    "CaseworkError",
    "Chart",
    "Citation",
    "Deadlock",
    "DelegationFailed",
    "Document",
    "File",
    "Job",
    "LongText",
    "Mail",
    "MailBounced",
    "Mailbox",
    "Metric",
    "Mission",
    "ModelError",
    "Passage",
    "Resource",
    "RunnerCrashed",
    "StartedCase",
    "Step",
    "Table",
    "Text",
    "Tool",
    "UnreadableFile",
    "View",
    "Webhook",
    "current_step",
]

_HOMES = (
    "core.model.errors",
    "core.runtime.api.agent",
    "core.runtime.api.job",
    "core.runtime.api.inputs",
    "core.runtime.api.knowledge",
    "core.runtime.api.mail",
    "core.runtime.api.step",
    "core.runtime.api.tool",
    "core.runtime.api.views",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Import on first use, so that the command line starts without the runtime."""
        if name in __all__:
            for home in _HOMES:
                if hasattr(module := import_module(f"casework.{home}"), name):
                    return getattr(module, name)
        raise AttributeError(f"module 'casework' has no attribute {name!r}")
