"""Get a workflow's text from a request, and the starter workflow and the guide from the package."""

from importlib.resources import files
from typing import Any

from casework.core.model import json_text, limits
from casework.core.model.text import with_plain_line_ends
from casework.kinds.workflows.language.yaml_text import written


def text_of(spec: str | dict[str, Any]) -> str:
    """Return the text of a workflow that is sent as YAML or as a JSON object."""
    if not isinstance(spec, str):
        _within_limit(json_text.dump(spec))
    text = _within_limit(with_plain_line_ends(spec) if isinstance(spec, str) else written(spec))
    return text.encode(errors="replace").decode()


def _within_limit(text: str) -> str:
    size = len(text.encode(errors="replace"))
    limits.check_size("The workflow", size, limits.WORKFLOW_BYTES, "Split it into sub-workflows.")
    return text


def guide() -> str:
    return files(__package__).joinpath("guide.md").read_text("utf-8")


def starter(name: str) -> str:
    text = files(__package__).joinpath("starter.yaml").read_text("utf-8")
    return written({"name": name}).strip("{}\n") + "\n" + text.partition("\n")[2]
