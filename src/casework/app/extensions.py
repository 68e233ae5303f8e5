"""Everything that plugs into the core, listed by hand.

Each extension point gets its parts in the order of this list. Routes are listed in `app/routes.py`.
"""

from casework.app.holdings import HOLDINGS
from casework.core.extensions import Extensions
from casework.core.runtime.execution.waits import Sleep, WaitKind
from casework.core.runtime.values.settings import SettingsSection
from casework.features.alerts.attention import AlertsOnHomePage
from casework.features.alerts.hooks import AlertHooks
from casework.features.alerts.models import AlertSettings
from casework.features.alerts.watching import WatchForTrouble
from casework.features.approvals.hooks import FollowUps
from casework.features.autonomy.hooks import EarnedAutonomy
from casework.features.budgets.hooks import BudgetCleanup, BudgetGate, BudgetsOnPages, BudgetSpending
from casework.features.case_sets.hooks import KeepPinnedCases
from casework.features.claims.hooks import ClaimCleanup
from casework.features.claims.wait import ClaimStep
from casework.features.connections.clients import ConnectionClients
from casework.features.costs.hooks import DailyTotals
from casework.features.events.hooks import EventCleanup
from casework.features.events.wait import EventWait
from casework.features.groups.hooks import GroupsOnPages
from casework.features.inbox.hooks import InboxBadge
from casework.features.inbox.wait import ApprovalQuestion, Question
from casework.features.knowledge.embedding import KNOWLEDGE_PAYER
from casework.features.knowledge.indexing import IndexKnowledge
from casework.features.knowledge.search import MissionKnowledge
from casework.features.locks.hooks import LockHooks
from casework.features.locks.wait import LockStep, UnlockStep
from casework.features.mail.sending import SmtpMailer
from casework.features.mail.trigger import Mailboxes
from casework.features.notifications.apprise_urls import AppriseChannel
from casework.features.notifications.email import EmailChannel
from casework.features.notifications.hooks import NotificationHooks
from casework.features.notifications.sending import DigestSettings, SendNotifications
from casework.features.notifications.webhook import WebhookChannel
from casework.features.people.hooks import CredentialCleanup
from casework.features.replays.hooks import ReplayCleanup
from casework.features.replays.running import RunReplays
from casework.features.replays.store import REPLAY_PAYER
from casework.features.resources.hooks import LedgerResourceStorage
from casework.features.resources.row_stores import RowStoreKind
from casework.features.retention.hooks import DeleteOldData, RetentionSettings
from casework.features.rules.hooks import RuleGate
from casework.features.rules.rulebook import StoredRules
from casework.features.schedules.hooks import Schedules
from casework.features.search.hooks import SearchHooks
from casework.features.search.indexing import IndexCases
from casework.features.slack.channel import SlackChannel
from casework.features.slack.updates import UpdateSlackMessages
from casework.features.triggers.webhooks import AgentWebhooks
from casework.kinds.assistant.store import ASSISTANT_PAYER
from casework.kinds.chat.hooks import ChatOnPages, ThreadHooks
from casework.kinds.chat.toolbox import in_catalog
from casework.kinds.controllers.hooks import ControllersOnPages, ReportedCases, ReportedJobHooks
from casework.kinds.controllers.resources import RemoteResourceSchema
from casework.kinds.controllers.row_store import ControllerRowStore
from casework.kinds.workflows.replay_drafts import WorkflowDrafts
from casework.kinds.workflows.webhooks import WorkflowWebhooks
from casework.tools.catalog import CatalogSection
from casework.web.sent_forms import SentFormCleanup

EXTENSIONS = Extensions(
    # Kinds of wait
    WaitKind("ask", Question),
    WaitKind("approve", ApprovalQuestion),
    WaitKind("claim", ClaimStep),
    WaitKind("lock", LockStep),
    WaitKind("unlock", UnlockStep),
    WaitKind("event", EventWait),
    WaitKind("sleep", Sleep),
    # What may answer a question in a person's place
    EarnedAutonomy(),
    # Outside services
    ConnectionClients(),
    SmtpMailer(),
    # What agents search
    MissionKnowledge(),
    # The gate. A step that a rule holds back must not take room in a budget, so the rules come first.
    StoredRules(),
    RuleGate(),
    BudgetGate(),
    # Reactions to a commit. The controllers follow the others, since they are told of what those have woken.
    ThreadHooks(),
    LockHooks(),
    DailyTotals(),
    BudgetSpending(),
    ReportedCases(),
    # These only note what the commit has done, so they follow all that changes something.
    SearchHooks(),
    AlertHooks(),
    # Spending that belongs to no job
    ASSISTANT_PAYER,
    REPLAY_PAYER,
    KNOWLEDGE_PAYER,
    # What a replay can run in place of a published agent
    WorkflowDrafts(),
    # Where the rows of resources are kept
    LedgerResourceStorage(),
    RowStoreKind(RemoteResourceSchema, ControllerRowStore),
    # Retrying and deleting jobs, and deleting expired rows
    ReportedJobHooks(),
    BudgetCleanup(),
    EventCleanup(),
    ClaimCleanup(),
    KeepPinnedCases(),
    ReplayCleanup(),
    CredentialCleanup(),
    SentFormCleanup(),
    NotificationHooks(),
    # Triggers
    Schedules(),
    WorkflowWebhooks(),
    AgentWebhooks(),
    Mailboxes(),
    # Other periodic tasks
    FollowUps(),
    SendNotifications(),
    UpdateSlackMessages(),
    DeleteOldData(),
    RunReplays(),
    IndexKnowledge(),
    IndexCases(),
    WatchForTrouble(),
    # Where a person's data can be
    *HOLDINGS,
    # The workspace's settings in the order of their form, which ends with the notification channels
    SettingsSection(RetentionSettings),
    SettingsSection(DigestSettings),
    SettingsSection(AlertSettings),
    EmailChannel(),
    WebhookChannel(),
    SlackChannel(),
    AppriseChannel(),
    # Additions to pages
    InboxBadge(),
    AlertsOnHomePage(),
    BudgetsOnPages(),
    GroupsOnPages(),
    ChatOnPages(),
    CatalogSection(in_catalog),
    ControllersOnPages(),
)
