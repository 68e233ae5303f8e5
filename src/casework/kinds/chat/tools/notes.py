"""A worker's checklist, and reading a skill."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from casework.core.model import limits
from casework.core.model.errors import NotFound
from casework.core.model.text import suggest
from casework.core.runtime.execution.passes import Pass
from casework.kinds.chat.models import UPDATE_CHECKLIST, Item
from casework.tools.skills import Skill
from casework.tools.tool import Arguments, BuiltIn, FunctionTool, Options


class _Checklist(Arguments):
    items: Annotated[list[Item], Field(max_length=limits.CHECKLIST_ITEMS)]


class UpdateChecklist(BuiltIn, FunctionTool):
    """Replace your checklist, which the person watches. Send all of its items each time."""

    name, takes, defaults = UPDATE_CHECKLIST, _Checklist, Options(estimate=0)

    async def call(self, run: Pass, accepted: _Checklist) -> Any:
        return [item.model_dump() for item in accepted.items]


class _Skill(Arguments):
    name: str
    file: str | None = None
    """Another of its files, in place of its main text."""


class ReadSkill(BuiltIn, FunctionTool):
    """Read one of your skills."""

    name, takes, defaults = "read_skill", _Skill, Options(estimate=0)

    def __init__(self, skills: Mapping[str, Skill]) -> None:
        self._skills = skills

    async def call(self, run: Pass, accepted: _Skill) -> str:
        if (skill := self._skills.get(accepted.name)) is None:
            raise NotFound(f"You have no skill {accepted.name!r}. {suggest(accepted.name, self._skills)}")
        if accepted.file is None:
            return skill.body + (f"\n\n(Its other files: {', '.join(skill.files)})" if skill.files else "")
        if accepted.file not in skill.files:
            raise NotFound(f"The skill has no file {accepted.file!r}. {suggest(accepted.file, skill.files)}")
        return skill.files[accepted.file]
