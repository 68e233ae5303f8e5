"""Every table of the ledger. Importing a feature's tables adds them to the shared metadata."""

from casework.core.ledger import tables
from casework.core.ledger.columns import metadata
from casework.features.alerts import tables as alert_tables
from casework.features.autonomy import tables as autonomy_tables
from casework.features.budgets import tables as budget_tables
from casework.features.case_sets import tables as case_set_tables
from casework.features.claims import tables as claim_tables
from casework.features.costs import tables as cost_tables
from casework.features.events import tables as event_tables
from casework.features.groups import tables as group_tables
from casework.features.knowledge import tables as knowledge_tables
from casework.features.locks import tables as lock_tables
from casework.features.notifications import tables as notification_tables
from casework.features.people import tables as people_tables
from casework.features.replays import tables as replay_tables
from casework.features.resources import tables as resource_tables
from casework.features.rules import tables as rule_tables
from casework.features.schedules import tables as schedule_tables
from casework.features.search import tables as search_tables
from casework.features.slack import tables as slack_tables
from casework.features.triggers import tables as trigger_tables
from casework.kinds.chat import tables as chat_tables
from casework.kinds.controllers import tables as controller_tables
from casework.kinds.workflows import tables as workflow_tables
from casework.web import sent_forms

MODULES = (
    tables,
    budget_tables,
    claim_tables,
    cost_tables,
    group_tables,
    lock_tables,
    event_tables,
    notification_tables,
    people_tables,
    resource_tables,
    rule_tables,
    schedule_tables,
    slack_tables,
    trigger_tables,
    autonomy_tables,
    case_set_tables,
    replay_tables,
    knowledge_tables,
    search_tables,
    alert_tables,
    chat_tables,
    controller_tables,
    workflow_tables,
    sent_forms,
)

ALL_TABLES = metadata
