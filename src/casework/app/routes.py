"""Every module with routes, listed by hand."""

from casework.features.analytics import api as analytics_api
from casework.features.analytics import pages as analytics_pages
from casework.features.audit import api as audit_api
from casework.features.audit import pages as audit_pages
from casework.features.budgets import api as budgets_api
from casework.features.budgets import pages as budgets_pages
from casework.features.costs import api as costs_api
from casework.features.costs import pages as costs_pages
from casework.features.events import api as events_api
from casework.features.events import pages as events_pages
from casework.features.files import api as files_api
from casework.features.inbox import api as inbox_api
from casework.features.inbox import pages as inbox_pages
from casework.features.jobs import api as jobs_api
from casework.features.jobs import case_api, case_pages
from casework.features.jobs import pages as jobs_pages
from casework.features.launching import api as launching_api
from casework.features.launching import pages as launching_pages
from casework.features.mcp import api as mcp_api
from casework.features.missions import api as missions_api
from casework.features.missions import pages as missions_pages
from casework.features.monitoring import api as monitoring_api
from casework.features.notifications import api as notifications_api
from casework.features.people import api as people_api
from casework.features.people import pages as people_pages
from casework.features.people import session_api, signin_pages
from casework.features.resources import api as resources_api
from casework.features.resources import pages as resources_pages
from casework.features.rules import api as rules_api
from casework.features.rules import pages as rules_pages
from casework.features.schedules import api as schedules_api
from casework.features.schedules import pages as schedules_pages
from casework.features.screens import api as screens_api
from casework.features.screens import pages as screens_pages
from casework.features.settings import api as settings_api
from casework.features.settings import pages as settings_pages
from casework.features.triggers import api as triggers_api
from casework.kinds.assistant import api as assistant_api
from casework.kinds.assistant import pages as assistant_pages
from casework.kinds.chat import admin_pages
from casework.kinds.chat import api as chat_api
from casework.kinds.chat import pages as chat_pages
from casework.kinds.controllers import api as controllers_api
from casework.kinds.controllers import callback_api, report_api, screen_pages
from casework.kinds.controllers import pages as controllers_pages
from casework.kinds.workflows import api as workflows_api
from casework.kinds.workflows import editor
from casework.kinds.workflows import pages as workflows_pages
from casework.web import health, live

API = (
    health,
    analytics_api,
    audit_api,
    budgets_api,
    costs_api,
    events_api,
    files_api,
    inbox_api,
    jobs_api,
    case_api,
    launching_api,
    mcp_api,
    missions_api,
    monitoring_api,
    notifications_api,
    people_api,
    session_api,
    resources_api,
    rules_api,
    schedules_api,
    screens_api,
    settings_api,
    triggers_api,
    assistant_api,
    chat_api,
    controllers_api,
    callback_api,
    report_api,
    workflows_api,
)

PAGES = (
    live,
    analytics_pages,
    audit_pages,
    budgets_pages,
    costs_pages,
    events_pages,
    inbox_pages,
    case_pages,
    jobs_pages,
    launching_pages,
    missions_pages,
    people_pages,
    signin_pages,
    resources_pages,
    rules_pages,
    schedules_pages,
    screens_pages,
    settings_pages,
    assistant_pages,
    admin_pages,
    chat_pages,
    controllers_pages,
    screen_pages,
    editor,
    workflows_pages,
)
