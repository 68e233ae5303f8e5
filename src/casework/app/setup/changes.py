"""Check one part of a setup, and make the change that stores it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from casework.app.setup import store
from casework.app.setup.differences import Part
from casework.app.setup.models import ScheduleSetup
from casework.core.ledger.changes import audit, missions
from casework.core.ledger.unit_of_work import Payer, UnitOfWork
from casework.core.model import ids
from casework.core.model.costs import WORKSPACE
from casework.core.model.errors import Conflict, Invalid
from casework.core.model.records import Source
from casework.core.runtime.values.forms import check_input, checked
from casework.core.workspace import uploads
from casework.core.workspace.actor import Actor
from casework.features.approvals import store as approvals
from casework.features.autonomy import service as autonomy
from casework.features.autonomy.models import AutonomyPolicies
from casework.features.budgets import store as budgets
from casework.features.budgets.models import Allowance
from casework.features.groups import store as groups
from casework.features.groups.models import GroupEdit
from casework.features.missions import service as mission_service
from casework.features.rules import store as rules
from casework.features.rules.models import Rule, Rules
from casework.features.schedules import store as schedules
from casework.features.schedules.tables import ScheduleRow
from casework.kinds.chat.models import ChatSettings
from casework.kinds.chat.project_settings import chat_agents_in
from casework.kinds.chat.registry import faults_of
from casework.kinds.chat.store import threads
from casework.kinds.workflows import store as workflows
from casework.kinds.workflows.language.checker import check
from casework.kinds.workflows.language.environment import WorkflowEnvironment
from casework.kinds.workflows.published import new_version_of
from casework.kinds.workflows.service import check_tests

Change = Callable[[UnitOfWork], object]


@dataclass(frozen=True)
class Changes:
    """Makes the changes for one application. `actor` and `environment` already have the file's new agents."""

    actor: Actor
    environment: WorkflowEnvironment
    mission_ids: dict[str, str]

    async def of(self, part: Part, old: Any, new: Any) -> Change:
        name = part.name or ""
        mission_id = self.mission_ids.get(name)
        scope = WORKSPACE if mission_id is None else f"missions/{mission_id}"
        match part.field:
            case "groups":
                return self._group(name, new)
            case "chat_agents":
                return self._chat_agent(name, new)
            case "workflows":
                return await self._workflow(name)
            case "agent_budgets":
                return self._agent_budget(name, new)
            case "budget":
                return self._budget(scope, mission_id, new)
            case "rules":
                return await self._rules(scope, mission_id, new)
            case "schedules":
                return await self._schedules(self.mission_ids[name], new)
            case "autonomy":
                policies = checked(AutonomyPolicies, {"policies": new}).policies
                return await autonomy.prepare(self.actor, self.mission_ids[name], old or [], policies)
        return self._mission(self.mission_ids[name], part.field, new)

    def _audited(
        self,
        action: str,
        subject: str,
        mission_id: str | None,
        change: Callable[..., object],
        *args: Any,
        **detail: Any,
    ) -> Change:
        entry = self.actor.audit_entry(action, subject, mission_id, **detail)
        return lambda uow: audit.audited(uow, entry, change, args)

    def _mission(self, mission_id: str, field: str, new: Any) -> Change:
        if field == "missions":
            return self._audited(
                "mission.create",
                mission_id,
                mission_id,
                missions.create,
                mission_id,
                new,
                "{}",
                None,
                name=new,
            )
        stored = (
            mission_service.stored_metadata(new)
            if field == "metadata"
            else mission_service.stored_agents(self.actor, new)
        )
        return self._audited(
            "mission.edit", mission_id, mission_id, missions.edit, mission_id, {field: stored}, fields=[field]
        )

    def _group(self, name: str, members: list[str]) -> Change:
        if name == "owner":
            raise Invalid("The name owner is taken. Rename the group.")
        return self._audited(
            "group.save", name, None, groups.save, name, GroupEdit(members=members), members=members
        )

    def _chat_agent(self, name: str, settings: ChatSettings) -> Change:
        project = self.actor.workspace.registry.settings
        if name in chat_agents_in(project):
            raise Conflict("It is defined in casework.toml here. Leave it out of the file.")
        if faults := faults_of(name, settings, project, self.environment):
            raise Invalid(" ".join(faults))
        return self._audited(
            "chat_agent.save",
            name,
            None,
            threads.save_agent,
            name,
            settings.model_dump_json(exclude_defaults=True),
        )

    async def _workflow(self, name: str) -> Change:
        workflow = self.environment.workflows[name]
        if faults := await asyncio.to_thread(check, workflow, self.environment):
            raise Invalid(f"Line {faults[0].line}: {faults[0].message}")
        await check_tests(workflow, self.environment)

        def publish(uow: UnitOfWork) -> None:
            uow.flush()
            in_force = workflows.in_force(uow.db).get(name)
            workflows.publish(
                uow,
                new_version_of(workflow),
                in_force.number if in_force else None,
                self.actor.who.email,
                None,
            )

        return publish

    def _agent_budget(self, slug: str, new: Allowance | None) -> Change:
        if new and not any(slug in it.agents for it in self.actor.ledger.extensions.all(Payer)):
            self.actor.workspace.registry.find(slug)
        return self._budget(f"agents/{slug}", None, new)

    def _budget(self, scope: str, mission_id: str | None, new: Allowance | None) -> Change:
        action, detail = ("budget.set", new.model_dump(mode="json")) if new else ("budget.remove", {})
        return self._audited(
            action,
            scope.rpartition("/")[2],
            mission_id,
            budgets.put,
            scope,
            mission_id,
            new,
            self.actor.who.email,
            **detail,
        )

    async def _rules(self, scope: str, mission_id: str | None, listed: list[Rule]) -> Change:
        from casework.features.rules import evaluation  # CEL is large, and many workspaces have no rules.

        new = checked(Rules, {"rules": listed})
        await asyncio.to_thread(evaluation.check, listed)

        def save(uow: UnitOfWork) -> None:
            for names in filter(None, (names for it in listed for names in (it.by, it.exclude))):
                approvals.check_names(uow.db, names)
            rules.save(
                uow, self.actor.audit_entry("rules.change", mission_id or WORKSPACE, mission_id), scope, new
            )

        return save

    async def _schedules(self, mission_id: str, listed: list[ScheduleSetup]) -> Change:
        """Return a change that leaves each schedule alone that is already as the file has it."""
        actor, wanted = self.actor, []
        for it in listed:
            agent = actor.workspace.registry.find(it.agent)
            context = await actor.surface_context(agent, mission_id)
            stored = check_input("The input", await context.accept_launch(it.input, Source()))
            row = ScheduleRow(
                ids.new_id(), mission_id, it.agent, it.title, it.cron, it.timezone, actor.who.email, stored
            )
            wanted.append((it, row, await uploads.named_in(actor, agent.job.form.schema, stored)))

        def save(uow: UnitOfWork) -> None:
            existing = store.schedules_of(uow.db, mission_id)
            for setup, row, file_ids in wanted:
                if same := next((its_id for its_id, it in existing.items() if it == setup), None):
                    del existing[same]
                    continue
                self._audited(
                    "schedule.create",
                    row.id,
                    mission_id,
                    schedules.create,
                    row,
                    file_ids,
                    agent=row.agent,
                    cron=row.cron,
                    timezone=row.timezone,
                )(uow)
                schedules.retime(uow, row.id, row.cron, row.timezone, setup.enabled)
            for schedule_id in existing:
                self._audited("schedule.delete", schedule_id, mission_id, schedules.remove, schedule_id)(uow)

        return save
