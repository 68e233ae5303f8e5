"""Compile the `triggers` of a workflow."""

import time
from typing import Any

from pydantic import ValidationError

from casework.core.model.clock import SECOND
from casework.core.model.cron import next_run
from casework.core.model.errors import Invalid
from casework.core.model.schemas import Place
from casework.core.model.text import suggest
from casework.core.runtime.api.mail import Mail
from casework.kinds.workflows.language import format
from casework.kinds.workflows.language.interpolation import OPENING, Template
from casework.kinds.workflows.language.parsing import Parser, Scope
from casework.kinds.workflows.language.workflow import Hook, MailTrigger, Workflow

_KINDS = ("cron", "webhook", "mailbox")


class TriggerCompiler:
    def __init__(self, parser: Parser, workflow: Workflow) -> None:
        self._parser, self._workflow = parser, workflow

    def compile(self, triggers: list[Any], *, has_cases: bool) -> None:
        for number, value in enumerate(triggers):
            if value == "manual":
                continue
            place = ("triggers", number)
            trigger = self._parser.part(format.Trigger, value, place)
            if isinstance(value, dict) and sum(value.get(key) is not None for key in _KINDS) != 1:
                self._parser.note(
                    place, "A trigger has either `cron`, `webhook: {secret: NAME}` or `mailbox`."
                )
            elif trigger.cron is not None:
                self._timer(trigger, place)
            elif trigger.webhook is not None:
                self._webhook(trigger, dict(trigger.webhook), place)
            elif trigger.mailbox is not None:
                self._mailbox(trigger, trigger.mailbox, place, has_cases)

    def _webhook(self, trigger: format.Trigger, webhook: dict[str, Any], place: Place) -> None:
        if self._workflow.hook is not None:
            self._parser.note(place, "A workflow has one webhook. Remove this one.")
        inputs = (
            None if trigger.inputs is None else self._inputs(trigger.inputs, place, Scope({"body": None}))
        )
        self._workflow.hook = Hook(
            webhook["secret"], inputs, trigger.mission, webhook.get("signature", "standard")
        )

    def _mailbox(self, trigger: format.Trigger, name: str, place: Place, has_cases: bool) -> None:
        if self._workflow.mail is not None:
            self._parser.note(place, "A workflow has one mailbox. Remove this one.")
        if has_cases:
            self._parser.note(
                place,
                "Each message is one case, so there can be no `cases`. Use a step with `each`.",
            )
        alike = {it: f"{OPENING} mail.{it} }}}}" for it in self._workflow.inputs if it in Mail.model_fields}
        inputs = self._inputs(
            alike if trigger.inputs is None else trigger.inputs,
            place,
            Scope({"mail": Mail.model_fields.keys()}),
        )
        self._workflow.mail = MailTrigger(name, inputs, trigger.mission)

    def _inputs(self, given: dict[str, Any], place: Place, scope: Scope) -> Template:
        template = self._parser.template(given, (*place, "inputs"), scope)
        self._check_inputs(given, (*place, "inputs"))
        return template

    def _timer(self, trigger: format.Trigger, place: Place) -> None:
        try:
            next_run(str(trigger.cron), trigger.timezone, int(time.time() * SECOND))
        except Invalid as error:
            self._parser.note((*place, error.fields[0].field), error.fields[0].message)
        if OPENING in str(trigger.inputs):
            self._parser.note(
                (*place, "inputs"), "A cron trigger's inputs are fixed. Steps can read job.started_at."
            )
        self._check_inputs(trigger.inputs or {}, (*place, "inputs"))
        self._workflow.timers.append(trigger)

    def _check_inputs(self, given: dict[str, Any], place: Place) -> None:
        try:
            self._workflow.form.model_validate(given)
        except ValidationError as error:
            for fault in error.errors():
                name = str(fault["loc"][0])
                if fault["type"] == "extra_forbidden":
                    advice = suggest(name, self._workflow.inputs)
                    self._parser.note((*place, name), f"There is no input {name!r}. {advice}", at_key=True)
                elif name not in given or OPENING not in str(given[name]):
                    self._parser.note(
                        (*place, *fault["loc"]), f"The input {name!r}: {fault['msg'].rstrip('.')}."
                    )
