"""Everything that plugs into the core, listed by hand.

Each extension point gets its parts in the order of this list. Routes are listed in `app/web.py`.
"""

from casework.chores.email import EmailChannel
from casework.chores.notifications import DigestSettings, SendNotifications
from casework.chores.retention import DeleteOldData, RetentionSettings
from casework.chores.webhook import WebhookChannel
from casework.core.extensions import Extensions
from casework.features.budgets.hooks import BudgetCleanup, BudgetGate, BudgetsOnPages, BudgetSpending
from casework.features.costs.hooks import DailyTotals
from casework.features.events.hooks import EventCleanup
from casework.features.inbox.hooks import InboxBadge
from casework.features.notifications.hooks import NotificationHooks
from casework.features.people.hooks import CredentialCleanup
from casework.features.resources.hooks import LedgerResourceStorage
from casework.features.rules.hooks import RuleGate
from casework.features.rules.rulebook import StoredRules
from casework.features.schedules.hooks import Schedules
from casework.kinds.chat.hooks import ChatOnPages, ThreadHooks
from casework.kinds.controllers.hooks import ControllersOnPages, ReportedCases, ReportedJobHooks
from casework.ledger.changes.assistant import ASSISTANT_PAYER
from casework.ledger.changes.sent_forms import SentFormCleanup
from casework.operations.hooks import WorkflowWebhooks
from casework.operations.row_stores import AtController, StoreKind
from casework.remote.resources import RemoteShape
from casework.runtime.events import EventWait
from casework.runtime.questions import Question
from casework.runtime.settings import SettingsSection
from casework.runtime.waits import Sleep, WaitKind

EXTENSIONS = Extensions(
    # Kinds of wait
    WaitKind("ask", Question),
    WaitKind("event", EventWait),
    WaitKind("sleep", Sleep),
    # The gate. A step that a rule holds back must not take room in a budget, so the rules come first.
    StoredRules(),
    RuleGate(),
    BudgetGate(),
    # Reactions to a commit. The controllers come last, since they are told of whatever the others have woken.
    ThreadHooks(),
    DailyTotals(),
    BudgetSpending(),
    ReportedCases(),
    # Spending that belongs to no job
    ASSISTANT_PAYER,
    # Where the rows of resources are kept
    LedgerResourceStorage(),
    StoreKind(RemoteShape, AtController),
    # Retrying and deleting jobs, and deleting expired rows
    ReportedJobHooks(),
    BudgetCleanup(),
    EventCleanup(),
    CredentialCleanup(),
    SentFormCleanup(),
    NotificationHooks(),
    # Triggers
    Schedules(),
    WorkflowWebhooks(),
    # Other periodic tasks
    SendNotifications(),
    DeleteOldData(),
    # The workspace's settings in the order of their form, which ends with the notification channels
    SettingsSection(RetentionSettings),
    SettingsSection(DigestSettings),
    EmailChannel(),
    WebhookChannel(),
    # Additions to pages
    InboxBadge(),
    BudgetsOnPages(),
    ChatOnPages(),
    ControllersOnPages(),
)
