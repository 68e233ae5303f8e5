"""Every table of the ledger. Importing a feature's tables adds them to the shared metadata."""

from casework.core.ledger import tables as core
from casework.core.ledger.columns import metadata
from casework.features.budgets import tables as budgets
from casework.features.costs import tables as costs
from casework.features.events import tables as events
from casework.features.notifications import tables as notifications
from casework.features.people import tables as people
from casework.features.resources import tables as resources
from casework.features.rules import tables as rules
from casework.features.schedules import tables as schedules
from casework.kinds.chat import tables as chat
from casework.kinds.controllers import tables as controllers
from casework.kinds.workflows import tables as workflows
from casework.web import sent_forms

MODULES = (
    core,
    budgets,
    costs,
    events,
    notifications,
    people,
    resources,
    rules,
    schedules,
    chat,
    controllers,
    workflows,
    sent_forms,
)

ALL_TABLES = metadata
