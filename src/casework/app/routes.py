"""Every module with routes, listed by hand."""

from casework.app.setup import api as setup_api
from casework.features.alerts import api as alert_api
from casework.features.alerts import pages as alert_pages
from casework.features.analytics import api as analytics_api
from casework.features.analytics import pages as analytics_pages
from casework.features.audit import api as audit_api
from casework.features.audit import pages as audit_pages
from casework.features.autonomy import api as autonomy_api
from casework.features.autonomy import pages as autonomy_pages
from casework.features.budgets import api as budget_api
from casework.features.budgets import pages as budget_pages
from casework.features.case_sets import api as case_set_api
from casework.features.case_sets import pages as case_set_pages
from casework.features.claims import api as claim_api
from casework.features.claims import pages as claim_pages
from casework.features.connections import api as connection_api
from casework.features.connections import pages as connection_pages
from casework.features.costs import api as cost_api
from casework.features.costs import pages as cost_pages
from casework.features.events import api as event_api
from casework.features.events import pages as event_pages
from casework.features.files import api as file_api
from casework.features.groups import api as group_api
from casework.features.groups import pages as group_pages
from casework.features.inbox import api as inbox_api
from casework.features.inbox import pages as inbox_pages
from casework.features.jobs import api as job_api
from casework.features.jobs import case_api, case_pages
from casework.features.jobs import pages as job_pages
from casework.features.knowledge import api as knowledge_api
from casework.features.knowledge import pages as knowledge_pages
from casework.features.launching import api as launching_api
from casework.features.launching import pages as launching_pages
from casework.features.mcp import api as mcp_api
from casework.features.missions import api as mission_api
from casework.features.missions import pages as mission_pages
from casework.features.monitoring import api as monitoring_api
from casework.features.notifications import api as notification_api
from casework.features.outside import api as outside_api
from casework.features.outside import pages as outside_pages
from casework.features.people import api as people_api
from casework.features.people import pages as people_pages
from casework.features.people import session_api, signin_pages
from casework.features.privacy import api as privacy_api
from casework.features.privacy import pages as privacy_pages
from casework.features.quality import api as quality_api
from casework.features.quality import pages as quality_pages
from casework.features.redo import api as redo_api
from casework.features.redo import pages as redo_pages
from casework.features.replays import api as replay_api
from casework.features.replays import pages as replay_pages
from casework.features.resources import api as resource_api
from casework.features.resources import pages as resource_pages
from casework.features.rules import api as rule_api
from casework.features.rules import pages as rule_pages
from casework.features.schedules import api as schedule_api
from casework.features.schedules import pages as schedule_pages
from casework.features.screens import api as screen_api
from casework.features.screens import pages as screen_pages
from casework.features.search import api as search_api
from casework.features.search import pages as search_pages
from casework.features.settings import api as settings_api
from casework.features.settings import pages as settings_pages
from casework.features.slack import api as slack_api
from casework.features.triggers import api as trigger_api
from casework.features.triggers import pages as trigger_pages
from casework.kinds.assistant import api as assistant_api
from casework.kinds.assistant import pages as assistant_pages
from casework.kinds.chat import admin_pages
from casework.kinds.chat import api as chat_api
from casework.kinds.chat import pages as chat_pages
from casework.kinds.controllers import api as controller_api
from casework.kinds.controllers import callback_api, report_api
from casework.kinds.controllers import pages as controller_pages
from casework.kinds.controllers import screen_pages as controller_screen_pages
from casework.kinds.workflows import api as workflow_api
from casework.kinds.workflows import editor
from casework.kinds.workflows import pages as workflow_pages
from casework.web import health, live

API = (
    health,
    analytics_api,
    audit_api,
    budget_api,
    claim_api,
    connection_api,
    cost_api,
    event_api,
    file_api,
    group_api,
    inbox_api,
    job_api,
    case_api,
    launching_api,
    mcp_api,
    mission_api,
    monitoring_api,
    notification_api,
    people_api,
    session_api,
    redo_api,
    resource_api,
    rule_api,
    schedule_api,
    screen_api,
    settings_api,
    trigger_api,
    outside_api,
    slack_api,
    autonomy_api,
    case_set_api,
    quality_api,
    replay_api,
    knowledge_api,
    search_api,
    alert_api,
    privacy_api,
    setup_api,
    assistant_api,
    chat_api,
    controller_api,
    callback_api,
    report_api,
    workflow_api,
)

PAGES = (
    live,
    analytics_pages,
    audit_pages,
    budget_pages,
    claim_pages,
    connection_pages,
    cost_pages,
    event_pages,
    group_pages,
    inbox_pages,
    case_pages,
    job_pages,
    launching_pages,
    mission_pages,
    people_pages,
    signin_pages,
    redo_pages,
    resource_pages,
    rule_pages,
    schedule_pages,
    screen_pages,
    settings_pages,
    trigger_pages,
    outside_pages,
    autonomy_pages,
    case_set_pages,
    quality_pages,
    replay_pages,
    knowledge_pages,
    search_pages,
    alert_pages,
    privacy_pages,
    assistant_pages,
    admin_pages,
    chat_pages,
    controller_pages,
    controller_screen_pages,
    editor,
    workflow_pages,
)
