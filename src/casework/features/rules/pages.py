"""The rules of a mission or of the workspace, and their editor."""

from typing import Any

from fastapi import Request, Response

from casework.core.model.errors import Conflict, FieldError, Invalid, NotFound
from casework.core.model.roles import Role
from casework.core.runtime.values.forms import checked
from casework.features.rules import menus, service
from casework.features.rules.models import Rule, Rules
from casework.features.rules.vocabulary import Vocabulary
from casework.web.dependencies import CurrentActor
from casework.web.dialogs import GET_AND_POST, dialog, one_of, schema_of
from casework.web.forms import BoundForm
from casework.web.frames import mission_frame, trail_to
from casework.web.page_routing import page_router
from casework.web.rendering import link, page, redirect_to

router = page_router()

DECISIONS = {"pause": "Ask a person", "stop": "Stop the case", "allow": "Only record it"}
PHASES = {"before": "Before the step", "after": "After the step"}

_PEOPLE = {"type": "array", "items": {"type": "string"}, "description": "One address or group on each line."}
_FORM = schema_of(
    ("name", "decision", "phase"),
    name={"type": "string"},
    menus={"type": "string"},  # The errors of the menus are shown at this field.
    when={
        "type": "string",
        "format": "long-text",
        "title": "Condition",
        "x-needed": True,
        "description": "The menus write here, in CEL. You can change it.",
    },
    decision=one_of(DECISIONS, title="Then"),
    phase=one_of(PHASES, title="Checked"),
    approvals={
        "type": "integer",
        "title": "Approvals needed",
        "description": "From different people. By default one.",
    },
    by=_PEOPLE | {"title": "Who may approve"},
    exclude=_PEOPLE | {"title": "Who may not approve"},
    exclude_starter={"type": "boolean", "title": "Keep whoever started the job from approving"},
)


@router.get("/rules")
async def workspace_rules(actor: CurrentActor) -> Response:
    own = await service.get(actor, None)
    return await page(
        actor,
        "workspace_rules.html",
        own=own,
        warnings=await service.warnings(actor, None, own) if actor.can(Role.ADMIN) else {},
        words=DECISIONS | PHASES,
        section="rules",
    )


@router.get("/missions/{mission_id}/rules")
async def mission_rules(actor: CurrentActor, mission_id: str) -> Response:
    frame = mission_frame(actor, await actor.mission(mission_id), "/rules")
    own, above = await service.get(actor, mission_id), await service.get(actor, None)
    warnings = await service.warnings(actor, mission_id, own) if actor.can(Role.OPERATOR) else {}
    return await page(
        actor,
        "mission_rules.html",
        **frame,
        warnings=warnings,
        own=own,
        above=above,
        words=DECISIONS | PHASES,
    )


@router.api_route("/rules/edit", methods=GET_AND_POST)
async def editor(
    actor: CurrentActor, request: Request, mission_id: str | None = None, name: str | None = None
) -> Response:
    """Edit the rule `name`, or without a name write a new rule."""
    known, saved = await service.vocabulary(actor, mission_id), await service.get(actor, mission_id)
    old = None if name is None else _named(saved, name)
    about: dict[str, Any] = {
        "known": known,
        "menus": menus,
        "old": old,
        "mission_id": mission_id,
        "back": _list_of(mission_id),
        "trail": (trail_to(await actor.mission(mission_id)) if mission_id else {})
        | {_list_of(mission_id): "Rules"},
        "section": "" if mission_id else "rules",
    }

    async def submit(values: Any, filled: BoundForm) -> Response:
        values |= _take_menus(filled, known)
        if filled.text("intent") in ("add", "replace"):
            return await page(actor, "rule.html", filled=filled, **about)
        trying = filled.text("intent") == "try"
        rule = checked(Rule, {"name": "This rule"} | values if trying else values)
        try:
            if trying:
                found = await service.backtest(actor, mission_id, Rules(rules=[rule]))
                return await page(actor, "rule.html", filled=filled, found=found, **about)
            if old is not None and filled.text("version") != str(old.version):
                filled.sent["version"] = str(old.version)
                raise Conflict(
                    f"Somebody has changed its condition to {old.when}. Save again to replace theirs."
                )
            listed = [rule if it is old else it for it in saved.rules] if old else [*saved.rules, rule]
            await service.save(
                actor, mission_id, checked(Rules, {"rules": listed, "revision": saved.revision})
            )
        except Invalid as error:
            faults = [
                FieldError(at.rpartition(".")[2], why.removeprefix(f"In {rule.name!r}: "))
                for at, why in error.fields
            ]
            raise Invalid(str(error), faults) from None
        if any(known.warnings(rule.when)):  # It is saved, and its editor shows why it may never match.
            return redirect_to(link("/rules/edit", mission_id=mission_id, name=rule.name))
        return redirect_to(_list_of(mission_id))

    values = old.model_dump(exclude={"version"}) if old else {"decision": "pause", "phase": "before"}
    return await dialog(actor, request, _FORM, submit, values, "rule.html", **about)


@router.post("/rules/delete")
async def delete(actor: CurrentActor, name: str, mission_id: str | None = None) -> Response:
    await service.may_edit(actor, mission_id)
    saved = await service.get(actor, mission_id)
    saved.rules.remove(_named(saved, name))
    await service.save(actor, mission_id, saved)
    return redirect_to(_list_of(mission_id))


def _take_menus(filled: BoundForm, known: Vocabulary) -> dict[str, str]:
    """Carry a change of the menus into the condition, and return the fields that this changes.

    The form's field `shown` has the condition that the menus were drawn for.
    """
    when, shown, intent = filled.text("v.when").strip(), filled.text("shown").strip(), filled.text("intent")
    chosen = {name: filled.text(name).strip() for name in menus.MENUS}
    chosen["named"] = known.real_name(chosen["steps"], chosen["named"])
    chosen["field"] = known.real_name(chosen["subject"], chosen["field"])
    drawn = menus.menus_for(shown)
    built, changed = menus.written(chosen.__getitem__), {}
    is_untouched = built == (menus.written(drawn.__getitem__) if drawn else "") and intent != "replace"
    if not is_untouched:
        if intent == "add" and when and built:
            built = f"({when}) && {built}" if "||" in when or "?" in when else f"{when} && {built}"
        elif when and intent != "replace" and (drawn is None or when != shown):
            why = (
                "The condition says something else than the menus. Choose whether they replace it or "
                "add to it."
            )
            raise Invalid(why, [FieldError("menus", why)])
        changed = {"when": built or "true"} | (
            {"phase": "after"} if chosen["subject"] in menus.AFTERWARDS else {}
        )
    filled.sent.update({f"v.{name}": value for name, value in changed.items()})
    for name in ("shown", *menus.MENUS):  # The page draws them anew, for the condition as it is now.
        filled.sent.pop(name, None)
    return changed


def _named(saved: Rules, name: str) -> Rule:
    if (rule := next((rule for rule in saved.rules if rule.name == name), None)) is None:
        raise NotFound(f"There is no rule {name!r}. It may have been renamed or deleted.")
    return rule


def _list_of(mission_id: str | None) -> str:
    return "/rules" if mission_id is None else f"/missions/{mission_id}/rules"
