"""Work out what an agent may use, and what of that it may pass to a worker."""

from collections.abc import Iterable
from typing import NamedTuple

from casework.core.model.text import clean_title, suggest
from casework.kinds.chat.models import ASK_USER, SPAWN_AGENT, UPDATE_CHECKLIST, ChatSettings, Dropped
from casework.kinds.workflows.language.environment import WorkflowEnvironment
from casework.tools.catalog import Catalog
from casework.tools.steps import name_for_models
from casework.tools.tool import FunctionTool

ALWAYS = ("list_files", "read_file")
TO_GIVE = (SPAWN_AGENT, ASK_USER, "write_file", "run_code", "web_search", "web_fetch")
"""An admin chooses among these tools of chat's own."""
WORKFLOW = "workflow_"
"""The name of a workflow that is offered as a tool begins with this."""

_NEVER_DOWN = {
    ASK_USER: "A worker cannot ask anybody. It says in its result what it needs to know.",
    SPAWN_AGENT: "A worker cannot spawn workers.",
}


class Grant(NamedTuple):
    tools: tuple[str, ...]
    skills: tuple[str, ...]
    workflows: tuple[str, ...] = ()

    def within(self, other: "Grant") -> "Grant":
        return Grant(
            *(tuple(it for it in own if it in theirs) for own, theirs in zip(self, other, strict=True))
        )


def of_agent(settings: ChatSettings, environment: WorkflowEnvironment) -> tuple[Grant, list[str]]:
    """Return what an agent may use, and the reasons why it does not get the rest of what it was given."""
    catalog, tools, faults = environment.catalog, [*ALWAYS], []
    for name in settings.tools:
        if name in (*ALWAYS, *TO_GIVE) or isinstance(catalog.tools.get(name), FunctionTool):
            tools.append(name)
        elif name in catalog.tools:
            faults.append(
                f"A chat agent cannot use {name}. It has `ask_user`, `spawn_agent` and `workflows` for that."
            )
        else:
            faults.append(
                _unusable(name, catalog) or f"There is no tool {name!r}. {suggest(name, givable(catalog))}"
            )
    plugins = integrations(catalog)
    for name in settings.integrations:
        if (
            why := _unusable(name, catalog)
            if name in plugins
            else f"There is no integration {name!r}. {suggest(name, plugins)}"
        ):
            faults.append(why)
        else:
            tools += [tool.name for tool in catalog.plugins[name].tools]
    for noun, names, known in (
        ("skill", settings.skills, catalog.skills),
        ("workflow", settings.workflows, environment.workflows),
    ):
        faults += [f"There is no {noun} {it!r}. {suggest(it, known)}" for it in names if it not in known]
    given = Grant(*(tuple(dict.fromkeys(it)) for it in (tools, settings.skills, settings.workflows)))
    return given.within(Grant(given.tools, tuple(catalog.skills), tuple(environment.workflows))), faults


def most_for_a_worker(agent: Grant) -> Grant:
    """Return the most that a worker of this agent may get.

    That includes no workflow, since one can ask people and run anything.
    """
    return Grant((*(it for it in agent.tools if it not in _NEVER_DOWN), UPDATE_CHECKLIST), agent.skills)


def for_worker(
    agent: Grant, selected: Iterable[str], methodology: str | None, catalog: Catalog
) -> tuple[Grant, list[Dropped]]:
    """Return what a worker gets, and what is dropped from the agent's selection.

    A name in `selected` is a tool's, as people or as models write it, or an integration's.
    """
    most, tools, dropped = most_for_a_worker(agent), [*ALWAYS, UPDATE_CHECKLIST], []
    for name in dict.fromkeys(selected):
        if meant := [
            it for it in most.tools if name in (it, name_for_models(it)) or _plugin_of(it, catalog) == name
        ]:
            tools += meant
        else:
            dropped.append(Dropped(name=clean_title(name), reason=_why_not(name, catalog)))
    if methodology and methodology not in most.skills:
        why = (
            "The admins have not given this agent that skill."
            if methodology in catalog.skills
            else "There is no such skill."
        )
        dropped.append(Dropped(name=clean_title(methodology), reason=why))
    return Grant(tuple(dict.fromkeys(tools)), (methodology or "",)).within(most), dropped


def givable(catalog: Catalog) -> list[str]:
    return [*TO_GIVE, *(name for name, tool in catalog.tools.items() if isinstance(tool, FunctionTool))]


def integrations(catalog: Catalog) -> list[str]:
    return list(catalog.plugins)[1:]


def _plugin_of(tool: str, catalog: Catalog) -> str | None:
    plugin, dot, _ = tool.partition(".")
    return plugin if dot and plugin in catalog.plugins else None


def _unusable(name: str, catalog: Catalog) -> str | None:
    plugin = catalog.plugins.get(name.partition(".")[0])
    return (
        f"The integration {plugin.name!r} must be connected: {plugin.problem}"
        if plugin and plugin.problem
        else None
    )


def _why_not(name: str, catalog: Catalog) -> str:
    name = next((it for it in catalog.tools if name_for_models(it) == name), name)
    if name in _NEVER_DOWN:
        return _NEVER_DOWN[name]
    if name.startswith(WORKFLOW) or (name in catalog.tools and name not in givable(catalog)):
        return "A worker cannot start other work, or wait for anybody."
    if name in catalog.skills:
        return "This is a skill. Name it as the methodology."
    if name in integrations(catalog) or _plugin_of(name, catalog):
        return _unusable(name, catalog) or "This integration must be connected to this agent by an admin."
    if name in givable(catalog):
        return "The admins have not given this agent that tool."
    return "There is no such tool. If it is an integration, an admin must connect it."
