"""Turn a grant into the tools that a model is given."""

from casework.core.model import limits
from casework.core.model.errors import AgentError
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.tool_calls import CallableTool
from casework.kinds.chat.grants import Grant
from casework.kinds.chat.models import ASK_USER, SPAWN_AGENT
from casework.kinds.chat.research import Research
from casework.kinds.chat.tools import files, notes, waiting, web
from casework.tools.catalog import Catalog, record_of
from casework.tools.records import PluginRecord, ToolRecord
from casework.tools.steps import ToolForModel
from casework.tools.tool import FunctionTool

READ_SKILL = notes.ReadSkill.name


def toolbox(
    run: Pass, grant: Grant, catalog: Catalog, research: Research | None, spawn: CallableTool | None
) -> dict[str, CallableTool]:
    """Return the tools by their names in the grant.

    `spawn` is None for a worker, and `research` is None for an agent.
    """
    own = _own(grant, catalog, research)
    known = {name: it for name, it in (catalog.tools | own).items() if isinstance(it, FunctionTool)}
    box: dict[str, CallableTool] = {
        name: ToolForModel(run, known[name]) for name in grant.tools if name in known
    }
    if spawn is not None:
        box |= {it.name: it for it in (spawn, waiting.AskUser()) if it.name in grant.tools}
        box |= {
            f"/{name}": waiting.StartWorkflow(run.registry.agents[name])
            for name in grant.workflows
            if name in run.registry.agents
        }
    if any(spawn or catalog.skills[name].files for name in grant.skills):
        box[READ_SKILL] = ToolForModel(run, own[READ_SKILL])
    if len(box) > limits.TOOLS:
        raise AgentError(
            f"The agent has over {limits.TOOLS} tools. Give it single tools in place of an integration."
        )
    return box


def is_in(grant: Grant, name: str) -> bool:
    """Return whether a grant still includes the tool that has this name in a toolbox."""
    return (
        bool(grant.skills)
        if name == READ_SKILL
        else name in grant.tools or name.removeprefix("/") in grant.workflows
    )


def _own(grant: Grant, catalog: Catalog, research: Research | None) -> dict[str, FunctionTool]:
    tools: list[FunctionTool] = [
        files.ListFiles(),
        files.ReadFile(),
        files.WriteFile(research.marked if research else str),
        files.RunCode(may_write="write_file" in grant.tools),
        web.Search(),
        web.Fetch(),
        notes.UpdateChecklist(),
        notes.ReadSkill({name: catalog.skills[name] for name in grant.skills}),
    ]
    return {tool.name: tool for tool in tools}


def in_catalog(catalog: Catalog) -> PluginRecord:
    """Describe chat's own tools and the skills, for the catalog page."""
    nothing = Grant((), ())
    specs = waiting.Spawn(lambda: nothing, catalog, 0).spec, waiting.AskUser().spec
    tools = [
        ToolRecord(
            name=it.name,
            plugin="chat",
            description=it.description,
            arguments=it.schema,
            result={},
            effect=SPAWN_AGENT if it.name != ASK_USER else None,
            options=[],
            outside=True,
            for_models=True,
        )
        for it in specs
    ]
    return PluginRecord(
        name="chat",
        title="Chat",
        description="For chat agents and their workers only. A workflow cannot use these.",
        version=None,
        origin="Built in",
        readme="Skills:\n\n"
        + "\n".join(f"- `{it.name}`: {it.description}" for it in catalog.skills.values()),
        problem=None,
        tools=[*tools, *(record_of("chat", it) for it in _own(nothing, catalog, None).values())],
    )
