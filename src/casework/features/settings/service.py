"""Read and change the settings of an agent, or without one, of the workspace."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any, Literal

from pydantic import Field, create_model

from casework.core.extensions import Extensions
from casework.core.ledger.queries import settings as queries
from casework.core.ledger.rows import SettingRow
from casework.core.model import json_text, limits
from casework.core.model.errors import FieldError, Invalid, NotFound
from casework.core.model.masking import SHORTEST
from casework.core.model.records import Record
from casework.core.model.roles import Role
from casework.core.model.text import suggest
from casework.core.runtime.values.settings import Settings, SettingsForm, SettingsSection
from casework.core.workspace.actor import Actor
from casework.features.settings import store


class SettingsRecord(Record):
    form_schema: dict[str, Any] = Field(serialization_alias="schema")
    values: dict[str, Any] = Field(description="Those in force, without any secret.")
    sources: dict[str, Literal["workspace", "mission"]] = Field(description="Where each is set, secrets too.")
    missing: list[str]


async def get(actor: Actor, slug: str | None, mission_id: str | None = None) -> SettingsRecord:
    form = await _form(actor, slug, mission_id)
    settings = await actor.workspace.settings(form, mission_id or "")
    return SettingsRecord(
        form_schema=form.form.schema,
        values={k: v for k, v in settings.values.items() if k in form.fields and k not in settings.hidden},
        sources={name: "mission" if source else "workspace" for name, source in settings.sources.items()},
        missing=settings.missing,
    )


async def change(
    actor: Actor, slug: str | None, mission_id: str | None, values: Mapping[str, Any]
) -> SettingsRecord:
    """Set the values that are given, and clear those that are null. Others may still be missing."""
    form, scope, vault = await _form(actor, slug, mission_id), mission_id or "", actor.workspace.vault
    given = {name: json_text.dump(value) for name, value in values.items() if value is not None}
    _check_each(form, given)
    rows = [
        SettingRow(
            form.owner, scope, name, vault.seal(text) if name in form.secrets else text, name in form.secrets
        )
        for name, text in given.items()
    ]
    stored = await actor.ledger.read(queries.in_force, form.owner, scope)
    kept = [row for row in stored if row.mission_id != scope or row.name not in values]
    _check_together(form, Settings(form, [*kept, *rows], vault))
    cleared = sorted(values.keys() - given.keys())
    audit_entry = actor.audit_entry(
        "settings.change", slug or "workspace", mission_id, set=sorted(given), cleared=cleared
    )
    await actor.write(audit_entry, store.save, form.owner, scope, rows, cleared)
    return await get(actor, slug, mission_id)


async def _form(actor: Actor, slug: str | None, mission_id: str | None) -> SettingsForm:
    if mission_id is not None:
        await actor.mission(mission_id)
    actor.who.require(Role.ADMIN)
    form = (
        _whole_form(actor.ledger.extensions) if slug is None else actor.workspace.registry.find(slug).settings
    )
    if form is None:
        raise NotFound(
            f"The agent {slug!r} has no settings. It declares them with Agent(..., settings=Model)."
        )
    return form


@cache
def _whole_form(extensions: Extensions) -> SettingsForm:
    """Return one form with the fields of all the sections of the workspace's settings, in their order."""
    sections = tuple(section.model for section in reversed(extensions.all(SettingsSection)))
    return SettingsForm("", create_model("Preferences", __base__=sections))


def _check_each(form: SettingsForm, given: Mapping[str, str]) -> None:
    faults = []
    for name, text in given.items():
        limits.check_size(f"The setting {name!r}", len(text.encode()), limits.SETTING_BYTES, "Shorten it.")
        if name not in form.fields:
            faults.append(FieldError(name, f"There is no such setting. {suggest(name, form.fields)}"))
        elif name in form.secrets and len(str(json.loads(text))) < SHORTEST:
            faults.append(FieldError(name, f"A secret needs {SHORTEST} characters, so that it can be masked"))
    if faults:
        raise Invalid.listing("The settings were not saved", faults)


def _check_together(form: SettingsForm, settings: Settings) -> None:
    try:
        form.load(settings.values)
    except Invalid as error:
        faults = [
            FieldError(at, settings.mask.text(why)) for at, why in error.fields if at not in settings.missing
        ]
        if faults:
            raise Invalid.listing("The settings were not saved", faults) from None
