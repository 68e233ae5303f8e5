"""A waiting case raises its recorded failures again, so each must keep its type when its module moves."""

import pytest

from casework.core.model.failure import Failure
from casework.core.runtime.values.failures import rebuild

NAMES_IN_FORMAT_0008 = {
    "chat.research": "OverBudget",
    "chat.timing": "TimedOut",
    "engine.client": "EngineError",
    "governance.expressions": "Unevaluable",
    "model.errors": "CaseworkError NotFound Unidentified Forbidden Throttled Conflict TooLarge Invalid "
    "Unavailable NotReady StorageError DiskFull SetupError AgentError RunnerCrashed CaseFailed "
    "DelegationFailed ModelError",
    "model.schemas": "SchemaFault",
    "remote.agent": "ControllerDown",
    "remote.link": "Unreached Refused Unsure",
    "tables.doubts": "TwoWays Ambiguous",
    "tools.tool": "ToolFailed",
    "workflows.formulas": "ExpressionFailed",
}


@pytest.mark.parametrize(
    ("module", "name"),
    [(module, name) for module, names in NAMES_IN_FORMAT_0008.items() for name in names.split()],
)
def test_a_failure_that_was_recorded_under_an_old_module_is_raised_as_the_same_type(module, name):
    lineage = [f"casework.{module}:{name}", "builtins:Exception"]

    error = rebuild(Failure(type=name, message="It failed.", lineage=lineage), {})

    assert (type(error).__name__, str(error)) == (name, "It failed.")
    assert type(error).__module__.startswith("casework.")
