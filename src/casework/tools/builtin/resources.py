"""The tools for the rows that a mission's jobs share."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from casework.core.model.errors import Invalid, NotFound
from casework.core.model.fields import Schema
from casework.core.model.text import suggest
from casework.tools.tool import Arguments, BuiltIn, FunctionTool, Options, Values

if TYPE_CHECKING:
    from casework.core.runtime.api.resource import Resource
    from casework.core.runtime.execution.passes import Pass
    from casework.core.runtime.project.resource_schema import ResourceSchema


_WRITES = Options(effect="write_resource")


class _Named(Arguments):
    resource: str
    """One that this workflow or another agent declares."""


class _Keyed(_Named):
    key: str | int


class _Matching(_Named):
    where: Values = {}
    """Fields that a row must have, with these values."""


class _Row(_Named):
    values: Values


class _Change(_Keyed):
    values: Values


class _OnResource(BuiltIn, FunctionTool):
    literal = ("resource",)

    async def call(self, run: "Pass", accepted: _Named) -> Any:
        from casework.core.runtime.api.resource import Resource
        from casework.core.runtime.execution.thread_pool import in_thread

        agents = [*run.registry.agents.values(), run.agent]
        shapes = {
            name: shape
            for agent in agents
            if not agent.surface_context
            for name, shape in agent.resources.items()
        }
        if (shape := shapes.get(accepted.resource)) is None:
            raise NotFound(
                f"There is no resource {accepted.resource!r}. {suggest(accepted.resource, shapes)}"
            )
        return await in_thread(self._do, Resource(shape), shape, accepted)

    @abstractmethod
    def _do(self, rows: "Resource[Any]", shape: "ResourceSchema[Any]", it: Any) -> Any: ...


class Get(_OnResource):
    """Give the row with this key, or null."""

    name, takes = "resource.get", _Keyed

    def _do(self, rows: "Resource[Any]", shape: "ResourceSchema[Any]", it: _Keyed) -> Values | None:
        return None if (row := rows.get(it.key)) is None else _values(row)


class List(_OnResource):
    """Give a resource's rows, in the order of their keys."""

    name, takes = "resource.list", _Matching

    def result(self, given: Values) -> Schema:
        return {"type": "array"}

    def _do(self, rows: "Resource[Any]", shape: "ResourceSchema[Any]", it: _Matching) -> list[Values]:
        _attributes(shape, it.where)
        return [row for row in map(_values, rows.all()) if it.where.items() <= row.items()]


class Put(_OnResource):
    """Add a row, or replace the one with its key. Gives the row."""

    name, takes, defaults = "resource.put", _Row, _WRITES

    def _do(self, rows: "Resource[Any]", shape: "ResourceSchema[Any]", it: _Row) -> Values:
        rows.put(row := shape.load(it.values))
        return _values(row)


class Update(_OnResource):
    """Set some fields of a row, and leave the others. Gives the row."""

    name, takes, defaults = "resource.update", _Change, _WRITES

    def _do(self, rows: "Resource[Any]", shape: "ResourceSchema[Any]", it: _Change) -> Values | None:
        rows.update(it.key, **_attributes(shape, it.values))
        return None if (row := rows.get(it.key)) is None else _values(row)


class Delete(_OnResource):
    """Delete the row with this key, if there is one."""

    name, takes, defaults = "resource.delete", _Keyed, _WRITES

    def result(self, given: Values) -> Schema:
        return {"type": "null"}

    def _do(self, rows: "Resource[Any]", shape: "ResourceSchema[Any]", it: _Keyed) -> None:
        rows.delete(it.key)


def _values(row: BaseModel) -> Values:
    return row.model_dump(mode="json", by_alias=True)


def _attributes(shape: "ResourceSchema[Any]", values: Values) -> Values:
    names = {field.alias or name: name for name, field in shape.model.model_fields.items()}
    for name in values.keys() - names.keys():
        raise Invalid(f"{shape.name} has no field {name!r}. {suggest(name, names)}")
    return {names[name]: value for name, value in values.items()}
