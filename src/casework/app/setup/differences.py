"""Write a setup as plain data, and compare two of them part by part."""

import difflib
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel

from casework.app.setup.models import MissionSetup, Setup, SetupDifference
from casework.kinds.workflows.language.yaml_text import written

_NAMED = {
    "groups": "group",
    "agent_budgets": "budget of the agent",
    "chat_agents": "chat agent",
    "workflows": "workflow",
}


class Part(NamedTuple):
    """One thing that is applied whole: a field of `Setup`, or of the mission `name`."""

    field: str
    name: str | None = None

    def __str__(self) -> str:
        if self.field in _NAMED:
            return f"{_NAMED[self.field]} {self.name}"
        if self.field == "missions":
            return f"mission {self.name}"
        return f"{self.field} of the {'workspace' if self.name is None else f'mission {self.name}'}"


def as_data(value: Any) -> Any:
    """Return the JSON of a setup or a part. Empty parts stay in it, so that applying it empties them."""
    if isinstance(value, Setup | MissionSetup):
        return {name: as_data(it) for name, it in value}
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_defaults=True, exclude={"version"})
    if isinstance(value, dict):
        return {name: as_data(it) for name, it in value.items()}
    return list(map(as_data, value)) if isinstance(value, list) else value


def parts_of(setup: Setup) -> dict[Part, Any]:
    """Return the parts that a setup gives, in the order in which they are applied."""

    def each() -> Iterator[tuple[Part, Any]]:
        for field in ("groups", "chat_agents", "agent_budgets"):
            yield from ((Part(field, name), it) for name, it in getattr(setup, field).items())
        yield from (
            (Part(it), getattr(setup, it)) for it in ("budget", "rules") if it in setup.model_fields_set
        )
        for name, mission in setup.missions.items():
            yield Part("missions", name), name
            yield from ((Part(field, name), it) for field, it in mission if field in mission.model_fields_set)
        # These come last, since a workflow's trigger would make its mission if there were none yet.
        yield from ((Part("workflows", name), it) for name, it in setup.workflows.items())

    return dict(each())


def difference(part: Part, old: Any, new: Any) -> SetupDifference | None:
    if (before := _lines(part, old)) == (after := _lines(part, new)):
        return None
    lines = (
        [] if part.field == "missions" else list(difflib.unified_diff(before, after, lineterm="", n=2))[2:]
    )
    change: Any = "add" if not before else "change" if after else "remove"
    return SetupDifference(
        name=str(part), change=change, diff="\n".join(it for it in lines if not it.startswith("@@"))
    )


def only_in(here: Setup, file: Setup) -> list[str]:
    return [
        str(Part(field, name))
        for field in ("missions", *_NAMED)
        for name in getattr(here, field)
        if name not in getattr(file, field)
    ]


def _lines(part: Part, value: Any) -> list[str]:
    if isinstance(value, str):
        return value.splitlines()
    if value is None or (not value and part.field not in ("groups", "agents")):
        return []
    data = as_data(value)
    if isinstance(data, list) and part.field != "rules":  # Only the order of rules means something.
        data = sorted(data, key=written)
    return written(data).splitlines()
