"""A virtual object for each session with the assistant. It holds the state and the queue.

Its handlers are all short, so an instruction is accepted or refused at once. The exchange that is
running is an invocation of its own, which reports here.
"""

from datetime import timedelta

import restate
from pydantic import BaseModel

from casework.core.engine import retry_policy
from casework.core.model import conversation, limits
from casework.core.model.errors import SetupError
from casework.kinds.assistant import settings
from casework.kinds.assistant.models import Proposal, Session
from casework.kinds.assistant.state import Admission, Assignment, Instruction, News, Person, State
from casework.kinds.workflows.published import WorkflowStore

SERVICE, ADMIT, READ, STOP, RECORD = "CaseworkAssistSession", "admit", "read", "stop", "record"
EXCHANGES, RUN = "CaseworkAssistExchange", "run"

_EXPIRE = "expire"


class Admitted(BaseModel):
    admission: Admission


class Seen(BaseModel):
    session: Session | None
    """This is None if the session is somebody else's."""


class _Read(BaseModel):
    found: settings.Settings | None = None
    fault: str = ""


def service(workflow_store: WorkflowStore) -> restate.VirtualObject:
    sessions = restate.VirtualObject(
        SERVICE,
        inactivity_timeout=retry_policy.SILENCE,
        journal_retention=timedelta(0),
        enable_lazy_state=True,
        invocation_retry_policy=retry_policy.PERSISTENT,
    )

    async def read_settings() -> _Read:
        try:
            return _Read(found=settings.current(workflow_store.project.registry.providers.settings))
        except SetupError as error:
            return _Read(fault=str(error))

    @sessions.handler(name=ADMIT)
    async def admit(ctx: restate.ObjectContext, new: Instruction) -> Admitted:
        state = await _load(ctx)
        if (admission := state.admit(new)) == "accepted":
            if state.settings is None:
                read = await ctx.run_typed("settings", read_settings)
                state.settings = read.found
                state.take(News(turn_id=new.turn_id, error=read.fault or None), state.exchanges[-1])
            if new.spec is not None:
                ctx.set(f"spec/{new.turn_id}", new.spec)
            await _go_on(ctx, state)
        return Admitted(admission=admission)

    sessions.handler(name=READ, kind="shared")(_read)
    sessions.handler(name=STOP)(_stop)
    sessions.handler(name=RECORD, ingress_private=True)(_record)
    sessions.handler(name=_EXPIRE, ingress_private=True)(_expire)
    return sessions


async def _read(ctx: restate.ObjectSharedContext, by: Person) -> Seen:
    state = await _load(ctx)
    return Seen(session=state.shown(await _proposal(ctx, state)) if state.is_open_to(by) else None)


async def _stop(ctx: restate.ObjectContext, by: Person) -> Seen:
    if not (state := await _load(ctx)).is_open_to(by):
        return Seen(session=None)
    if state.first("running"):
        ctx.cancel_invocation(state.invocation)
        while unfinished := state.first("running") or state.first("queued"):
            state.take(News(turn_id=unfinished.turn_id, error=f"It was stopped by {by.name}."), unfinished)
        await _go_on(ctx, state)
    return Seen(session=state.shown(await _proposal(ctx, state)))


async def _record(ctx: restate.ObjectContext, news: News) -> None:
    state = await _load(ctx)
    if (running := state.first("running")) is None or running.turn_id != news.turn_id:
        return  # The exchange has been stopped.
    if news.said:
        ctx.set(f"said/{state.pieces}", conversation.dump(news.said))
        state.pieces += 1
    if news.proposal:
        ctx.set(f"proposal/{news.turn_id}", news.proposal.model_copy(update={"turn_id": news.turn_id}))
    state.take(news, running)
    await _go_on(ctx, state)


async def _expire(ctx: restate.ObjectContext, exchanges: int) -> None:
    if len((state := await _load(ctx)).exchanges) == exchanges:
        ctx.clear_all()
        ctx.set("state", state.emptied())


async def _go_on(ctx: restate.ObjectContext, state: State) -> None:
    """Begin the next exchange if none is running, and store the state."""
    if state.first("running") is None:
        if (following := state.first("queued")) and state.settings:
            assignment = await _assignment(
                ctx, state, following.turn_id, following.instruction, state.settings
            )
            started = ctx.generic_send(EXCHANGES, RUN, assignment.model_dump_json().encode())
            following.status, state.invocation = "running", await started.invocation_id()
        else:
            kept, exchanges = timedelta(days=limits.ASSIST_DAYS), str(len(state.exchanges)).encode()
            ctx.generic_send(SERVICE, _EXPIRE, exchanges, key=ctx.key(), send_delay=kept)
    ctx.set("state", state)


async def _assignment(
    ctx: restate.ObjectContext, state: State, turn_id: str, instruction: str, frozen: settings.Settings
) -> Assignment:
    spec, base = await ctx.get(f"spec/{turn_id}", type_hint=str), await ctx.get("base", type_hint=str)
    if spec is not None:
        ctx.set("base", spec)
        ctx.clear(f"spec/{turn_id}")
    pieces = [await ctx.get(f"said/{number}", type_hint=str) for number in range(state.pieces)]
    proposal = await _proposal(ctx, state)
    return Assignment(
        session_id=ctx.key(),
        turn_id=turn_id,
        instruction=instruction,
        spec=spec,
        settings=frozen,
        base=base or "",
        proposed=proposal.spec if proposal else "",
        history=[message for piece in pieces for message in conversation.load(piece or "[]")],
    )


async def _load(ctx: restate.ObjectContext | restate.ObjectSharedContext) -> State:
    return await ctx.get("state", type_hint=State) or State()


async def _proposal(
    ctx: restate.ObjectContext | restate.ObjectSharedContext, state: State
) -> Proposal | None:
    return await ctx.get(f"proposal/{state.proposed_in}", type_hint=Proposal) if state.proposed_in else None
