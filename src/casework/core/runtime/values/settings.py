"""Settings: a model whose values admins fill in for the workspace, and override for a mission."""

import copy
import json
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from typing import Any

from pydantic import BaseModel, SecretStr

from casework.core.ledger.rows import SettingRow
from casework.core.model import json_text
from casework.core.model.errors import AgentError, Invalid
from casework.core.model.fields import form_of
from casework.core.model.masking import Mask
from casework.core.model.vault import Vault
from casework.core.runtime.values.forms import Form, holds_secret


class SettingsForm:
    """The form of some settings. `owner` is an agent's slug, or empty for the workspace's own settings."""

    def __init__(self, owner: str, model: type[BaseModel]) -> None:
        self.owner, self.form = owner, Form(model, may_hold_secrets=True)
        self.subject = f"The set-up of {owner!r}" if owner else "The workspace's set-up"
        self.fields = {field.name: field for field in form_of(self.form.schema).children}
        self.secrets = {name for name, field in self.fields.items() if field.kind == "secret"}
        defaults = (it.default for it in model.model_fields.values())
        self.default_secrets = [it.get_secret_value() for it in defaults if isinstance(it, SecretStr)]
        open_parts = [
            part for name, part in self.form.schema["properties"].items() if name not in self.secrets
        ]
        if holds_secret([open_parts, self.form.schema.get("$defs")]):
            raise AgentError(
                f"{self.subject} nests a secret. Make each a `SecretStr` field of {model.__name__}."
            )

    def load(self, values: Mapping[str, Any]) -> Any:
        """Return the settings as their model. Values of fields that the model no longer has are left out."""
        known = {name: value for name, value in values.items() if name in self.fields}
        return self.form.load(self.subject, json_text.dump(known))


class Settings:
    """The values that are in force in one place."""

    def __init__(self, form: SettingsForm | None, rows: Iterable[SettingRow], vault: Vault) -> None:
        self._form = form
        self.values: dict[str, Any] = {}
        self.sources: dict[str, str] = {}
        """This gives, for each value, the mission that sets it, or the empty string for the workspace."""
        self.hidden: set[str] = set(form.secrets if form else ())
        self.unreadable: set[str] = set()
        secrets = list(form.default_secrets if form else ())
        for row in rows:
            text = vault.open(row.value) if row.encrypted else row.value
            self.sources[row.name] = row.mission_id
            if text is None:
                self.unreadable.add(row.name)
                continue
            self.unreadable.discard(row.name)
            self.values[row.name] = json.loads(text)
            if row.encrypted or row.name in self.hidden:
                self.hidden.add(row.name)
                secrets += json_text.leaves(self.values[row.name])
        self.mask = Mask(secrets)

    def also_masking(self, secrets: Iterable[str]) -> "Settings":
        wider = copy.copy(self)
        wider.mask = self.mask.extended(secrets)
        return wider

    @property
    def missing(self) -> list[str]:
        fields = self._form.fields if self._form else {}
        absent = (name for name, field in fields.items() if field.required and name not in self.values)
        return sorted({*absent, *(self.unreadable & fields.keys())})

    @cached_property
    def filled(self) -> Any:
        """Return the settings as their model, or raise `Invalid` with what an admin has to do."""
        if self._form is None:
            raise AgentError("This agent has no settings. Declare them with Agent(..., settings=Model).")
        advice = "An admin fills them in under Settings."
        if self.missing:
            lost = " The secrets key has changed since they were saved." if self.unreadable else ""
            raise Invalid(
                f"{self._form.subject} lacks the settings {', '.join(self.missing)}.{lost} {advice}"
            )
        try:
            return self._form.load(self.values)
        except Invalid as error:
            raise Invalid(f"{self.mask.text(str(error))}. {advice}") from None


class SettingsSection:
    """The extension point for the workspace's own settings. The fields of all sections make up one form."""

    def __init__(self, model: type[BaseModel]) -> None:
        self.model = model


@cache
def workspace_form(section: type[BaseModel]) -> SettingsForm:
    """Return the form that reads one section's fields out of the workspace's settings."""
    return SettingsForm("", section)
