"""Skills: folders with a `SKILL.md`, in the Agent Skills format."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from casework.core.model import limits
from casework.core.model.errors import CaseworkError, Invalid
from casework.core.runtime.project.project_file import read_text

MAIN = "SKILL.md"

_SHIPPED = Path(__file__).with_name("shipped")
_FRONT = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)", re.DOTALL)
_FRONT_CHARS = 10_000
_TEXTS = (".md", ".txt", ".csv", ".json", ".yaml", ".py")


class Skill(NamedTuple):
    name: str
    description: str
    body: str
    files: dict[str, str]
    """These are the other texts in its folder, by their paths."""
    searches_per_question: int | None


def shipped_and_own(project: Path) -> tuple[list[Skill], list[tuple[str, str]]]:
    """Return the skills, and the place and the fault of each that is broken.

    One of the project's replaces a shipped one.
    """
    folders = {it.name: it for root in (_SHIPPED, project / "skills") for it in sorted(root.glob("[!_.]*/"))}
    skills, faults = [], []
    for name, folder in folders.items():
        try:
            skills.append(_read(folder))
        except CaseworkError as error:
            faults.append((f"skills/{name}/{MAIN}", str(error)))
    return skills, faults


def _read(folder: Path) -> Skill:
    others = sorted(
        it for it in folder.rglob("[!.]*") if it.suffix in _TEXTS and it.is_file() and it.name != MAIN
    )
    text = read_text(folder / MAIN, limits.SKILL_BYTES)
    size = len(text.encode()) + sum(it.stat().st_size for it in others)
    limits.check_size("The skill", size, limits.SKILL_BYTES, "Keep less in its folder.")
    if (front := _FRONT.match(text[:_FRONT_CHARS])) is None:
        raise Invalid("It must begin with its `name` and `description`, between two lines of ---.")
    about = _mapping_in(front[1])
    if about.get("name") != folder.name or not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,63}", folder.name):
        raise Invalid("Its `name` must be its folder's, in up to 64 small letters, digits or `-`.")
    if not (
        isinstance(description := about.get("description"), str) and 0 < len(description.strip()) <= 1_024
    ):
        raise Invalid("It needs a `description` of up to 1,024 characters, which says when to use it.")
    searches = (
        metadata.get("searches-per-question") if isinstance(metadata := about.get("metadata"), dict) else None
    )
    if searches is not None and not (isinstance(searches, str) and re.fullmatch("[0-9]{1,3}", searches)):
        raise Invalid("`searches-per-question` is a whole number.")
    files = {it.relative_to(folder).as_posix(): read_text(it) for it in others}
    return Skill(
        folder.name,
        description.strip(),
        text[front.end() :].strip(),
        files,
        None if searches is None else int(searches),
    )


def _mapping_in(front: str) -> dict[str, Any]:
    try:
        about = yaml.load(front, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 2
        raise Invalid(f"Line {line} is not valid YAML. Put a value with a colon in quotes.") from None
    return about if isinstance(about, dict) else {}
