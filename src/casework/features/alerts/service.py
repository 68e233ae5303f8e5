"""List and dismiss alerts, and choose which of them a person or a channel gets."""

from casework.core.ledger.queries.common import PageRequest
from casework.core.model.errors import NotFound
from casework.core.model.records import Page
from casework.core.model.roles import Role
from casework.core.model.text import suggest
from casework.core.workspace.actor import Actor
from casework.features.alerts import store
from casework.features.alerts.models import AlertRecord, Subscription
from casework.features.notifications.channel import Channel

ME = "me"


async def listing(actor: Actor, is_open: bool | None, paging: PageRequest) -> Page[AlertRecord]:
    return await actor.ledger.read(store.many, actor.missions, is_open, paging)


async def dismiss(actor: Actor, alert_id: str) -> AlertRecord:
    alert = await actor.ledger.read(store.one, actor.missions, alert_id)
    actor.who.require(Role.OPERATOR)
    entry = actor.audit_entry("alert.dismiss", alert_id, alert.mission_id, kind=alert.kind)
    await actor.write(entry, store.dismiss, alert_id, actor.who.email)
    return await actor.ledger.read(store.one, actor.missions, alert_id)


async def subscription(actor: Actor, name: str) -> Subscription:
    """Return what the person gets, or the channel `name`. Operators, admins and channels begin with all."""
    return Subscription(
        kinds=await actor.ledger.read(store.kinds_of, _subscriber(actor, name), actor.can(Role.OPERATOR))
    )


async def subscribe(actor: Actor, name: str, new: Subscription) -> Subscription:
    subscriber = _subscriber(actor, name)
    await actor.write(
        actor.audit_entry("alert.subscribe", subscriber, kinds=new.kinds),
        store.subscribe,
        subscriber,
        new.kinds,
    )
    return await subscription(actor, name)


def channel_names(actor: Actor) -> list[str]:
    return [it.name for it in actor.ledger.extensions.all(Channel)]


def _subscriber(actor: Actor, name: str) -> str:
    if name == ME:
        return actor.who.id
    actor.who.require(Role.ADMIN)
    if name not in channel_names(actor):
        raise NotFound(f"There is no channel {name!r}. {suggest(name, [ME, *channel_names(actor)])}")
    return name
