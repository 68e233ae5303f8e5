"""The texts that come with the package: the authoring guide, and what a new workflow begins as."""

from importlib.resources import files

from casework.workflows.yaml_text import written


def guide() -> str:
    return files(__package__).joinpath("guide.md").read_text("utf-8")


def starter(name: str) -> str:
    text = files(__package__).joinpath("starter.yaml").read_text("utf-8")
    return written({"name": name}).strip("{}\n") + "\n" + text.partition("\n")[2]
