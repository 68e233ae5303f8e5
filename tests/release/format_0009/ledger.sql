BEGIN;
CREATE TABLE casework_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT casework_version_pkc PRIMARY KEY (version_num)
);
CREATE TABLE missions (
	id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	metadata TEXT NOT NULL, 
	agents TEXT, 
	is_default BOOLEAN NOT NULL, 
	counts TEXT NOT NULL, 
	cost BIGINT NOT NULL, 
	created_at BIGINT NOT NULL, unpriced BIGINT DEFAULT '0' NOT NULL, policy INTEGER DEFAULT '0' NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE jobs (
	id TEXT NOT NULL, 
	mission_id TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	title TEXT NOT NULL, 
	source TEXT NOT NULL, 
	started_by TEXT NOT NULL, 
	idempotency_key TEXT, 
	request_digest TEXT, 
	parent_step_id TEXT, 
	top_job_id TEXT NOT NULL, 
	depth INTEGER NOT NULL, 
	status TEXT NOT NULL, 
	counts TEXT NOT NULL, 
	cost BIGINT NOT NULL, 
	round INTEGER NOT NULL, 
	case_count INTEGER NOT NULL, 
	batch_count INTEGER NOT NULL, 
	created_at BIGINT NOT NULL, 
	started_at BIGINT, 
	ended_at BIGINT, draft BOOLEAN DEFAULT 0 NOT NULL, revision INTEGER DEFAULT '1' NOT NULL, paused BOOLEAN DEFAULT 0 NOT NULL, start_at BIGINT, unpriced BIGINT DEFAULT '0' NOT NULL, version INTEGER, owner TEXT, follow_at BIGINT, trouble TEXT, owners TEXT, fence TEXT DEFAULT '' NOT NULL, watched_by TEXT DEFAULT '' NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT jobs_mission FOREIGN KEY(mission_id) REFERENCES missions (id)
);
CREATE TABLE job_inputs (
	job_id TEXT NOT NULL, 
	input TEXT NOT NULL, timing TEXT, 
	PRIMARY KEY (job_id)
);
CREATE TABLE batches (
	id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	concurrency INTEGER NOT NULL, 
	fail_fast BOOLEAN NOT NULL, 
	sealed BOOLEAN NOT NULL, 
	halted BOOLEAN NOT NULL, 
	open_count INTEGER NOT NULL, round INTEGER DEFAULT '0' NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE cases (
	id TEXT NOT NULL, 
	job_id TEXT NOT NULL, 
	batch_id TEXT, 
	lane TEXT NOT NULL, 
	status TEXT NOT NULL, 
	epoch INTEGER NOT NULL, 
	holder TEXT, 
	due_at BIGINT, 
	crashes INTEGER NOT NULL, 
	watched BOOLEAN NOT NULL, 
	step_count INTEGER NOT NULL, 
	cost BIGINT NOT NULL, 
	started_at BIGINT, 
	ended_at BIGINT, 
	title TEXT NOT NULL, 
	function TEXT NOT NULL, 
	"key" TEXT, 
	digest TEXT, 
	round INTEGER NOT NULL, 
	metadata TEXT NOT NULL, 
	input TEXT NOT NULL, 
	result TEXT, 
	error TEXT, cause TEXT, unpriced BIGINT DEFAULT '0' NOT NULL, exact_input TEXT, exact_result TEXT, undo TEXT, undo_plan TEXT, erased TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE steps (
	id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	round INTEGER NOT NULL, 
	title TEXT NOT NULL, 
	activity TEXT NOT NULL, 
	effect TEXT, 
	status TEXT NOT NULL, 
	attempts INTEGER NOT NULL, 
	failures INTEGER NOT NULL, 
	cost BIGINT NOT NULL, 
	started_at BIGINT, 
	ended_at BIGINT, 
	wake_at BIGINT, 
	result TEXT, 
	error TEXT, unpriced BIGINT DEFAULT '0' NOT NULL, arguments TEXT, estimate BIGINT, exact TEXT, once TEXT, run_time BIGINT, undo TEXT, answered_by TEXT, correction TEXT, settings_digest TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE logs (
	step_id TEXT NOT NULL, 
	attempt INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	at BIGINT NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (step_id, attempt, number)
);
CREATE TABLE outputs (
	id TEXT NOT NULL, 
	type TEXT NOT NULL, 
	title TEXT NOT NULL, 
	media_type TEXT NOT NULL, 
	filename TEXT, 
	size BIGINT NOT NULL, 
	blob TEXT, 
	content BLOB, reference TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE questions (
	step_id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	form_schema TEXT NOT NULL, 
	form_name TEXT NOT NULL, 
	show TEXT, 
	notice TEXT, 
	assignee TEXT, 
	asked_at BIGINT NOT NULL, 
	closed_at BIGINT, 
	answer TEXT, 
	answered_by TEXT, due_at BIGINT, document_id TEXT, untold_since BIGINT, terms TEXT, initial TEXT, changed TEXT, remind_every BIGINT, remind_at BIGINT, escalate_at BIGINT, reminders INTEGER DEFAULT '0' NOT NULL, outside TEXT, link_digest TEXT, link_token TEXT, link_expires_at BIGINT, link_mailed INTEGER, version TEXT, 
	PRIMARY KEY (step_id)
);
CREATE TABLE audit (
	id TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	actor TEXT NOT NULL, 
	action TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	mission_id TEXT, 
	detail TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE credentials (
	id TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	person_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	expires_at BIGINT, owner_proof TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE events (
	id TEXT NOT NULL, 
	case_id TEXT, 
	name TEXT NOT NULL, 
	data TEXT NOT NULL, 
	idempotency_key TEXT, 
	step_id TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE file_uses (
	file_id TEXT NOT NULL, 
	holder_id TEXT NOT NULL, 
	mission_id TEXT NOT NULL, 
	PRIMARY KEY (file_id, holder_id)
);
CREATE TABLE files (
	id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	media_type TEXT NOT NULL, 
	size BIGINT NOT NULL, 
	blob TEXT NOT NULL, 
	person_id TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE members (
	person_id TEXT NOT NULL, 
	mission_id TEXT NOT NULL, 
	PRIMARY KEY (person_id, mission_id)
);
CREATE TABLE messages (
	id TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	recipient TEXT NOT NULL, 
	body TEXT, 
	attempts INTEGER NOT NULL, 
	due_at BIGINT, 
	sent_at BIGINT, 
	error TEXT, 
	created_at BIGINT NOT NULL, type TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE people (
	id TEXT NOT NULL, 
	email TEXT NOT NULL, 
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	disabled BOOLEAN NOT NULL, 
	notify BOOLEAN NOT NULL, 
	password_hash TEXT, 
	identity TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE resource_rows (
	mission_id TEXT NOT NULL, 
	resource TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	data TEXT NOT NULL, 
	words TEXT NOT NULL, 
	revision INTEGER NOT NULL, 
	updated_at BIGINT NOT NULL, 
	updated_by TEXT NOT NULL, 
	PRIMARY KEY (mission_id, resource, "key")
);
CREATE TABLE schedules (
	id TEXT NOT NULL, 
	mission_id TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	title TEXT NOT NULL, 
	cron TEXT NOT NULL, 
	timezone TEXT NOT NULL, 
	next_at BIGINT, 
	last_job_id TEXT, 
	created_by TEXT NOT NULL, 
	input TEXT NOT NULL, "trigger" TEXT, trouble TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE settings (
	agent TEXT NOT NULL, 
	mission_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	encrypted BOOLEAN NOT NULL, 
	PRIMARY KEY (agent, mission_id, name)
);
CREATE TABLE waits (
	step_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	form_schema TEXT NOT NULL, 
	form_name TEXT NOT NULL, 
	PRIMARY KEY (step_id)
);
CREATE TABLE budgets (
	id TEXT NOT NULL, 
	mission_id TEXT, 
	unit TEXT NOT NULL, 
	period TEXT NOT NULL, 
	"limit" BIGINT NOT NULL, 
	since BIGINT NOT NULL, 
	spent BIGINT NOT NULL, 
	untold BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE charges (
	id TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	provider TEXT NOT NULL, 
	model TEXT NOT NULL, 
	cost BIGINT, 
	units DOUBLE, 
	estimated BOOLEAN NOT NULL, 
	corrected BOOLEAN NOT NULL, 
	cache_write_tokens BIGINT NOT NULL, 
	input_tokens BIGINT NOT NULL, 
	cached_tokens BIGINT NOT NULL, 
	reasoning_tokens BIGINT NOT NULL, 
	output_tokens BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE decisions (
	id TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	phase TEXT NOT NULL, 
	decision TEXT NOT NULL, 
	scope TEXT NOT NULL, 
	rule TEXT NOT NULL, 
	version INTEGER NOT NULL, 
	"when" TEXT NOT NULL, 
	error TEXT, 
	covers TEXT, 
	approved BOOLEAN, 
	answered_by TEXT, 
	note TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE exchanges (
	step_id TEXT NOT NULL, 
	first_step_id TEXT NOT NULL, 
	messages TEXT NOT NULL, 
	PRIMARY KEY (step_id)
);
CREATE TABLE holds (
	step_id TEXT NOT NULL, 
	budget_id TEXT NOT NULL, 
	amount BIGINT NOT NULL, 
	asked BOOLEAN NOT NULL, 
	PRIMARY KEY (step_id)
);
CREATE TABLE reservations (
	id TEXT NOT NULL, 
	scopes TEXT NOT NULL, 
	cost BIGINT NOT NULL, 
	tokens BIGINT NOT NULL, 
	expires_at BIGINT, 
	PRIMARY KEY (id)
);
CREATE TABLE rulesets (
	id TEXT NOT NULL, 
	revision INTEGER NOT NULL, 
	rules TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE spending (
	day BIGINT NOT NULL, 
	mission_id TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	via TEXT NOT NULL, 
	provider TEXT NOT NULL, 
	model TEXT NOT NULL, 
	cost BIGINT NOT NULL, 
	unpriced BIGINT NOT NULL, 
	charges BIGINT NOT NULL, 
	input_tokens BIGINT NOT NULL, 
	cached_tokens BIGINT NOT NULL, 
	reasoning_tokens BIGINT NOT NULL, 
	output_tokens BIGINT NOT NULL, 
	PRIMARY KEY (day, mission_id, agent, via, provider, model)
);
CREATE TABLE workflows (
	name TEXT NOT NULL, 
	version INTEGER, 
	file TEXT, 
	file_digest TEXT, 
	PRIMARY KEY (name)
);
CREATE TABLE workflow_versions (
	name TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	file TEXT, 
	restores INTEGER, 
	published_by TEXT NOT NULL, 
	published_at BIGINT NOT NULL, 
	source TEXT NOT NULL, 
	PRIMARY KEY (name, number)
);
CREATE TABLE workflow_drafts (
	name TEXT NOT NULL, 
	author TEXT NOT NULL, 
	base INTEGER, 
	revision INTEGER NOT NULL, 
	saved_at BIGINT NOT NULL, 
	source TEXT NOT NULL, began_at BIGINT, 
	PRIMARY KEY (name, author)
);
CREATE TABLE threads (
	id TEXT NOT NULL, 
	title TEXT NOT NULL, 
	turn_id TEXT, 
	uploads INTEGER NOT NULL, 
	updated_at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE thread_messages (
	id TEXT NOT NULL, 
	text TEXT NOT NULL, 
	uploads INTEGER NOT NULL, 
	idempotency_key TEXT, 
	turn_id TEXT, 
	step_id TEXT, 
	dropped BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE chat_agents (
	name TEXT NOT NULL, 
	settings TEXT NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE governance (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE controllers (
	id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	key_digest TEXT, 
	url TEXT, 
	api_key TEXT, 
	public_key TEXT, 
	agents TEXT NOT NULL, 
	checked_at BIGINT, 
	trouble TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE reported_jobs (
	id TEXT NOT NULL, 
	origin TEXT NOT NULL, 
	their_id TEXT NOT NULL, 
	token TEXT NOT NULL, 
	status TEXT, 
	result TEXT, 
	error TEXT, 
	observed_at BIGINT, 
	total_cost BIGINT NOT NULL, 
	steps_cost BIGINT NOT NULL, 
	charges INTEGER NOT NULL, 
	sync_at BIGINT NOT NULL, 
	quiet INTEGER NOT NULL, 
	stops INTEGER NOT NULL, 
	stopped_at BIGINT, 
	PRIMARY KEY (id)
);
CREATE TABLE reported_cases (
	id TEXT NOT NULL, 
	their_id TEXT NOT NULL, 
	digest TEXT, 
	known TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE errands (
	id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	detail TEXT NOT NULL, 
	attempts INTEGER NOT NULL, 
	sent_at BIGINT, 
	notice TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE proofs (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE receipts (
	writer TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	PRIMARY KEY (writer)
);
CREATE TABLE calls (
	case_id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	state TEXT NOT NULL, 
	position INTEGER, 
	due_at BIGINT, 
	cause TEXT, 
	PRIMARY KEY (case_id, "key")
);
CREATE TABLE warnings (
	id TEXT NOT NULL, 
	case_id TEXT NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE sent_forms (
	id TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	location TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE claims (
	step_id TEXT NOT NULL, 
	mission_id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	winner_id TEXT NOT NULL, 
	is_held BOOLEAN NOT NULL, 
	at BIGINT NOT NULL, 
	PRIMARY KEY (step_id)
);
CREATE TABLE locks (
	step_id TEXT NOT NULL, 
	mission_id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	position BIGINT NOT NULL, 
	PRIMARY KEY (step_id)
);
CREATE TABLE throttles (
	name TEXT NOT NULL, 
	free_at BIGINT NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE throttle_slots (
	id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE people_groups (
	name TEXT NOT NULL, 
	revision INTEGER NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE group_members (
	name TEXT NOT NULL, 
	email TEXT NOT NULL, 
	PRIMARY KEY (name, email)
);
CREATE TABLE triggers (
	id TEXT NOT NULL, 
	paused BOOLEAN NOT NULL, 
	position TEXT, 
	checked_at BIGINT, 
	problem TEXT, 
	problem_at BIGINT, 
	refusals TEXT NOT NULL, 
	job_id TEXT, 
	job_key TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE arrivals (
	"trigger" TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	outcome TEXT NOT NULL, 
	target_id TEXT NOT NULL, 
	event_id TEXT, 
	PRIMARY KEY ("trigger", digest)
);
CREATE TABLE slack_messages (
	channel TEXT NOT NULL, 
	ts TEXT NOT NULL, 
	notification_id TEXT NOT NULL, 
	step_id TEXT NOT NULL, 
	asked_at BIGINT NOT NULL, 
	recipient TEXT NOT NULL, 
	terms TEXT, 
	PRIMARY KEY (channel, ts)
);
CREATE TABLE notices (
	id TEXT NOT NULL, 
	type TEXT NOT NULL, 
	data TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE autonomy_policies (
	mission_id TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	question TEXT NOT NULL, 
	max_error DOUBLE NOT NULL, 
	sample DOUBLE NOT NULL, 
	condition TEXT, 
	PRIMARY KEY (mission_id, agent, question)
);
CREATE TABLE autonomy_evidence (
	mission_id TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	question TEXT NOT NULL, 
	version TEXT NOT NULL, 
	answered INTEGER NOT NULL, 
	corrected INTEGER NOT NULL, 
	alarm DOUBLE NOT NULL, 
	seen_at BIGINT NOT NULL, 
	PRIMARY KEY (mission_id, agent, question, version)
);
CREATE TABLE pinned_cases (
	mission_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	case_id TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	PRIMARY KEY (mission_id, name, case_id)
);
CREATE TABLE replays (
	id TEXT NOT NULL, 
	title TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	mission_ids TEXT NOT NULL, 
	started_by TEXT NOT NULL, 
	status TEXT NOT NULL, 
	rerun TEXT NOT NULL, 
	request_digest TEXT, 
	error TEXT, 
	model TEXT, 
	draft TEXT, 
	version TEXT, 
	created_at BIGINT NOT NULL, 
	held_until BIGINT NOT NULL, 
	committed_cost BIGINT NOT NULL, 
	committed_tokens BIGINT NOT NULL, 
	cost BIGINT NOT NULL, 
	unpriced BIGINT NOT NULL, 
	model_calls BIGINT NOT NULL, 
	ended_at BIGINT, 
	max_cost BIGINT, 
	max_tokens BIGINT, 
	request_key TEXT, 
	holder TEXT, 
	crashes INTEGER NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE replay_cases (
	replay_id TEXT NOT NULL, 
	case_id TEXT NOT NULL, 
	outcome TEXT, 
	tally TEXT, 
	details TEXT, 
	paid_calls TEXT, 
	PRIMARY KEY (replay_id, case_id)
);
CREATE TABLE knowledge_documents (
	id TEXT NOT NULL, 
	mission_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	file_id TEXT NOT NULL, 
	edition TEXT, 
	next_edition TEXT, 
	holder TEXT, 
	updated_by TEXT NOT NULL, 
	status TEXT NOT NULL, 
	problem TEXT, 
	edition_of TEXT, 
	embedding_model TEXT, 
	version INTEGER NOT NULL, 
	passages INTEGER NOT NULL, 
	embedded INTEGER NOT NULL, 
	crashes INTEGER NOT NULL, 
	updated_at BIGINT NOT NULL, 
	terms BIGINT NOT NULL, 
	held_until BIGINT NOT NULL, 
	is_page BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE passages (
	id BIGINT NOT NULL, 
	edition TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	page INTEGER, 
	prefix TEXT NOT NULL, 
	heading TEXT NOT NULL, 
	terms TEXT NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE passage_vectors (
	edition TEXT NOT NULL, 
	first INTEGER NOT NULL, 
	content BLOB NOT NULL, 
	PRIMARY KEY (edition, first)
);
CREATE TABLE discarded_editions (
	edition TEXT NOT NULL, 
	PRIMARY KEY (edition)
);
CREATE VIRTUAL TABLE passage_index USING fts5(words, content='', tokenize='ascii');
CREATE TABLE search_entries (
	number INTEGER NOT NULL, 
	case_id TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	words TEXT NOT NULL, 
	PRIMARY KEY (number)
);
CREATE TABLE search_queue (
	id TEXT NOT NULL, 
	case_ids TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE search_turns (
	id TEXT NOT NULL, 
	turn BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE VIRTUAL TABLE search_index USING fts5(words, content='', tokenize='ascii', detail=none, columnsize=0);
CREATE TABLE endings (
	id TEXT NOT NULL, 
	job_id TEXT NOT NULL, 
	mission_id TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	job_status TEXT, 
	completed INTEGER NOT NULL, 
	failed INTEGER NOT NULL, 
	failed_case_ids TEXT NOT NULL, 
	untold BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE alerts (
	id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	cause TEXT NOT NULL, 
	title TEXT NOT NULL, 
	text TEXT NOT NULL, 
	path TEXT NOT NULL, 
	job_ids TEXT NOT NULL, 
	mission_id TEXT, 
	agent TEXT, 
	count INTEGER NOT NULL, 
	opened_at BIGINT NOT NULL, 
	changed_at BIGINT NOT NULL, 
	succeeded_at BIGINT, 
	resolved_at BIGINT, 
	dismissed_by TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE alert_subscriptions (
	subscriber TEXT NOT NULL, 
	kinds TEXT NOT NULL, 
	PRIMARY KEY (subscriber)
);
CREATE UNIQUE INDEX jobs_by_key ON jobs (idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX jobs_by_mission ON jobs (mission_id, id);
CREATE INDEX jobs_by_parent ON jobs (parent_step_id) WHERE parent_step_id IS NOT NULL;
CREATE INDEX cases_due ON cases (due_at, job_id) WHERE due_at IS NOT NULL;
CREATE INDEX cases_due_in_batch ON cases (batch_id, due_at, id) WHERE due_at IS NOT NULL;
CREATE INDEX cases_held ON cases (job_id) WHERE holder IS NOT NULL;
CREATE INDEX questions_open ON questions (step_id) WHERE closed_at IS NULL;
CREATE UNIQUE INDEX credentials_by_digest ON credentials (digest);
CREATE INDEX events_by_key ON events (idempotency_key, id) WHERE idempotency_key IS NOT NULL;
CREATE INDEX events_by_name ON events (name, id);
CREATE INDEX file_uses_by_holder ON file_uses (holder_id);
CREATE INDEX files_by_blob ON files (blob);
CREATE INDEX messages_due ON messages (due_at) WHERE due_at IS NOT NULL;
CREATE UNIQUE INDEX people_by_email ON people (email);
CREATE UNIQUE INDEX people_by_identity ON people (identity);
CREATE INDEX waits_by_name ON waits (name, step_id);
CREATE INDEX cases_failed ON cases (id, cause) WHERE cause IS NOT NULL;
CREATE INDEX cases_in_lane ON cases (job_id, lane, id);
CREATE INDEX outputs_by_blob ON outputs (blob) WHERE blob IS NOT NULL;
CREATE INDEX questions_untold ON questions (untold_since) WHERE untold_since IS NOT NULL;
CREATE TRIGGER audit_no_update BEFORE update ON audit BEGIN SELECT RAISE(ABORT, 'The audit log is append-only.'); END;
CREATE TRIGGER audit_no_delete BEFORE delete ON audit BEGIN SELECT RAISE(ABORT, 'The audit log is append-only.'); END;
CREATE INDEX charges_by_model ON charges (model, id);
CREATE INDEX holds_by_budget ON holds (budget_id, asked, step_id);
CREATE INDEX jobs_by_owner ON jobs (owner, id) WHERE owner IS NOT NULL;
CREATE INDEX batches_of_workers ON batches (id) WHERE key = 'workers' AND open_count > 0;
CREATE UNIQUE INDEX reported_jobs_by_origin ON reported_jobs (origin, their_id);
CREATE INDEX reported_cases_by_their_id ON reported_cases (their_id, id);
CREATE INDEX jobs_followed ON jobs (follow_at) WHERE follow_at IS NOT NULL;
CREATE INDEX questions_due ON questions (due_at, step_id) WHERE closed_at IS NULL;
CREATE INDEX jobs_owned ON jobs (id) WHERE owners IS NOT NULL;
CREATE INDEX steps_sealed ON steps (id) WHERE exact LIKE 'gAAAA%';
CREATE INDEX jobs_paused ON jobs (mission_id) WHERE paused;
CREATE INDEX questions_to_remind ON questions (remind_at) WHERE remind_at IS NOT NULL AND closed_at IS NULL;
CREATE INDEX questions_to_escalate ON questions (escalate_at) WHERE escalate_at IS NOT NULL AND closed_at IS NULL;
CREATE UNIQUE INDEX claims_held ON claims (mission_id, "key") WHERE is_held;
CREATE UNIQUE INDEX locks_in_line ON locks (mission_id, "key", position);
CREATE INDEX questions_by_link ON questions (link_digest) WHERE link_digest IS NOT NULL;
CREATE INDEX arrivals_in_order ON arrivals ("trigger", at);
CREATE INDEX pinned_cases_by_case ON pinned_cases (case_id);
CREATE UNIQUE INDEX replays_by_request ON replays (request_key);
CREATE INDEX replay_cases_by_case ON replay_cases (case_id);
CREATE UNIQUE INDEX knowledge_by_name ON knowledge_documents (mission_id, name);
CREATE INDEX knowledge_by_edition ON knowledge_documents (edition);
CREATE UNIQUE INDEX passages_in_order ON passages (edition, number);
CREATE INDEX passages_by_digest ON passages (digest);
CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN INSERT INTO passage_index (rowid, words) VALUES (new.id, new.prefix || replace(new.terms, ' ', ' ' || new.prefix)); END;
CREATE TRIGGER passage_deleted AFTER DELETE ON passages BEGIN INSERT INTO passage_index (passage_index, rowid, words) VALUES ('delete', old.id, old.prefix || replace(old.terms, ' ', ' ' || old.prefix)); END;
CREATE UNIQUE INDEX search_entries_by_case ON search_entries (case_id);
CREATE TRIGGER entry_added AFTER INSERT ON search_entries BEGIN INSERT INTO search_index (rowid, words) VALUES (new.number, new.words); END;
CREATE TRIGGER entry_deleted AFTER DELETE ON search_entries BEGIN INSERT INTO search_index (search_index, rowid, words) VALUES ('delete', old.number, old.words); END;
CREATE TRIGGER entry_changed AFTER UPDATE ON search_entries BEGIN INSERT INTO search_index (search_index, rowid, words) VALUES ('delete', old.number, old.words); INSERT INTO search_index (rowid, words) VALUES (new.number, new.words); END;
CREATE INDEX jobs_pending ON jobs (created_at) WHERE status = 'pending';
CREATE INDEX messages_by_type ON messages (type, created_at);
CREATE INDEX endings_untold ON endings (id) WHERE untold;
CREATE INDEX alerts_open ON alerts (id) WHERE resolved_at IS NULL;
INSERT INTO "casework_version" VALUES('0009');
INSERT INTO "missions" VALUES('01MB4V9RJTDAW5XNVZN1K0E3ZC','General','{}',NULL,1,'{"pending":0,"active":1,"completed":0,"awaiting":2}',1252900000,1798680404568493,0,1);
INSERT INTO "jobs" VALUES('01MB4V9S66Q4EPAQED82YDMN5T','01MB4V9RJTDAW5XNVZN1K0E3ZC','helper','Chat with Helper','{"type":"fresh_start"}','owner',NULL,NULL,NULL,'01MB4V9S66Q4EPAQED82YDMN5T',0,'awaiting','{"turns": {"completed": 1, "awaiting": 1}, "workers": {"completed": 1}}',2900000,2,3,2,1798680405190618,1798680405196101,NULL,0,1,0,NULL,0,NULL,'owner',NULL,NULL,NULL,'de3da7d87fd04820','');
INSERT INTO "jobs" VALUES('01MB4VA18Q6RRDSAQR0XZDQTA3','01MB4V9RJTDAW5XNVZN1K0E3ZC','approval','Approval','{"type":"fresh_start"}','owner',NULL,NULL,NULL,'01MB4VA18Q6RRDSAQR0XZDQTA3',0,'awaiting','{"work": {"awaiting": 1}}',0,0,1,1,1798680413463157,1798680413469094,NULL,0,1,0,NULL,0,1,NULL,NULL,NULL,NULL,'cbd1742d95e0b2fb','');
INSERT INTO "jobs" VALUES('01MB4VA1AFS965CRWJR1YYJP8T','01MB4V9RJTDAW5XNVZN1K0E3ZC','claims','Claims','{"type":"fresh_start"}','owner',NULL,NULL,NULL,'01MB4VA1AFS965CRWJR1YYJP8T',0,'active','{"work": {"active": 2, "awaiting": 2, "completed": 1}}',1250000000,0,5,1,1798680413518963,1798680413528445,NULL,0,1,0,NULL,0,NULL,NULL,NULL,NULL,NULL,'60b80e05597e0f8c','');
INSERT INTO "job_inputs" VALUES('01MB4V9S66Q4EPAQED82YDMN5T','{}',NULL);
INSERT INTO "job_inputs" VALUES('01MB4VA18Q6RRDSAQR0XZDQTA3','{"amount":21}',NULL);
INSERT INTO "job_inputs" VALUES('01MB4VA1AFS965CRWJR1YYJP8T','{}',NULL);
INSERT INTO "batches" VALUES('01MB4V9S66Q4EPAQED82YDMN5T-0000001','turns',1,0,0,0,1,0);
INSERT INTO "batches" VALUES('01MB4V9S66Q4EPAQED82YDMN5T-0000002','workers',10000,0,0,0,0,0);
INSERT INTO "batches" VALUES('01MB4VA18Q6RRDSAQR0XZDQTA3-0000001','map:steps#1',100,0,1,0,1,0);
INSERT INTO "batches" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000001','map:settle#1',100,0,1,0,4,0);
INSERT INTO "cases" VALUES('01MB4V9S66Q4EPAQED82YDMN5T-0000000','01MB4V9S66Q4EPAQED82YDMN5T',NULL,'','active',3,NULL,NULL,0,0,0,0,1798680405196101,NULL,'Chat with Helper','',NULL,NULL,0,'{}','null',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES('01MB4V9S66Q4EPAQED82YDMN5T-0000001','01MB4V9S66Q4EPAQED82YDMN5T','01MB4V9S66Q4EPAQED82YDMN5T-0000001','turns','completed',2,NULL,NULL,0,0,3,1512000,1798680405221576,1798680413332036,'Turn 1','turn',NULL,NULL,0,'{}','"Find the file"','"It is in the attic."',NULL,NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES('01MB4V9S66Q4EPAQED82YDMN5T-0000002','01MB4V9S66Q4EPAQED82YDMN5T','01MB4V9S66Q4EPAQED82YDMN5T-0000002','workers','completed',1,NULL,NULL,0,0,1,529000,1798680413201247,1798680413262528,'Worker 1','worker','01MB4V9S66Q4EPAQED82YDMN5T-0000001-00002',NULL,0,'{}','{"name":"Digger","instructions":"Digger task","methodology":null,"tools":["list_files","read_file","update_checklist"],"dropped":[],"deadline":1798680920589388}','"In the attic"',NULL,NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES('01MB4V9S66Q4EPAQED82YDMN5T-0000003','01MB4V9S66Q4EPAQED82YDMN5T','01MB4V9S66Q4EPAQED82YDMN5T-0000001','turns','awaiting',1,NULL,NULL,0,0,2,859000,1798680413406546,NULL,'Turn 2','turn',NULL,NULL,0,'{}','"And the older one?"',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES('01MB4VA18Q6RRDSAQR0XZDQTA3-0000000','01MB4VA18Q6RRDSAQR0XZDQTA3',NULL,'','active',1,NULL,NULL,0,0,0,0,1798680413469094,NULL,'Approval','',NULL,NULL,0,'{}','null',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES('01MB4VA18Q6RRDSAQR0XZDQTA3-0000001','01MB4VA18Q6RRDSAQR0XZDQTA3','01MB4VA18Q6RRDSAQR0XZDQTA3-0000001','work','awaiting',1,NULL,NULL,0,0,2,0,1798680413482448,NULL,'Approval','steps',NULL,NULL,0,'{}','null',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000000','01MB4VA1AFS965CRWJR1YYJP8T',NULL,'','active',1,NULL,NULL,0,0,0,0,1798680413528445,NULL,'Claims','',NULL,NULL,0,'{}','null',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000001','01MB4VA1AFS965CRWJR1YYJP8T','01MB4VA1AFS965CRWJR1YYJP8T-0000001','work','completed',1,NULL,NULL,0,0,2,250000000,1798680413550230,1798680413624586,'done','settle',NULL,NULL,0,'{}','"done"','["120.50",10]',NULL,NULL,0,NULL,'["list",[["decimal","120.50"],10]]',NULL,NULL,NULL);
INSERT INTO "cases" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000002','01MB4VA1AFS965CRWJR1YYJP8T','01MB4VA1AFS965CRWJR1YYJP8T-0000001','work','awaiting',1,NULL,NULL,0,0,2,250000000,1798680413550230,NULL,'question','settle',NULL,NULL,0,'{}','"question"',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000003','01MB4VA1AFS965CRWJR1YYJP8T','01MB4VA1AFS965CRWJR1YYJP8T-0000001','work','active',1,NULL,NULL,0,0,2,250000000,1798680413550230,NULL,'event','settle',NULL,NULL,0,'{}','"event"',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000004','01MB4VA1AFS965CRWJR1YYJP8T','01MB4VA1AFS965CRWJR1YYJP8T-0000001','work','active',1,NULL,1798680433598076,0,0,2,250000000,1798680413550230,NULL,'timer','settle',NULL,NULL,0,'{}','"timer"',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000005','01MB4VA1AFS965CRWJR1YYJP8T','01MB4VA1AFS965CRWJR1YYJP8T-0000001','work','awaiting',1,NULL,NULL,0,0,2,250000000,1798680413550230,NULL,'rule','settle',NULL,NULL,0,'{}','"rule"',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB4V9S66Q4EPAQED82YDMN5T-0000001-00001','step.llm="talk"','',1,'Model call','operation','llm','completed',1,0,769000,1798680410605848,1798680413179762,NULL,'{"tool_calls":["spawn_agent"]}',NULL,0,'{"model":"anthropic:claude-haiku-4-5","prompt":"Find the file","tools":["list_files","read_file","spawn_agent","ask_user"]}',24561250,NULL,NULL,2555415,NULL,NULL,NULL,'2511ae7aec8c7b78');
INSERT INTO "steps" VALUES('01MB4V9S66Q4EPAQED82YDMN5T-0000001-00002','step.llm="talk".1','01MB4V9S66Q4EPAQED82YDMN5T-0000001-00001',1,'spawn_agent','delegation','spawn_agent','completed',1,0,0,1798680413190542,1798680413304605,NULL,'"In the attic"',NULL,0,'{"name":"Digger","instructions":"Digger task","methodology":null,"tools":[]}',0,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB4V9S66Q4EPAQED82YDMN5T-0000002-00001','step.llm="talk"','',1,'Model call','operation','llm','completed',1,0,529000,1798680413212196,1798680413256930,NULL,'"In the attic"',NULL,0,'{"model":"anthropic:claude-haiku-4-5","prompt":"Digger task","tools":["list_files","read_file","update_checklist"]}',23928750,NULL,NULL,13880,NULL,NULL,NULL,'89a824e75fa44e7d');
INSERT INTO "steps" VALUES('01MB4V9S66Q4EPAQED82YDMN5T-0000001-00003','step.llm="talk"/2','01MB4V9S66Q4EPAQED82YDMN5T-0000001-00001',1,'Model call','operation','llm','completed',1,0,743000,1798680413313535,1798680413327083,NULL,'"It is in the attic."',NULL,0,'{"model":"anthropic:claude-haiku-4-5","prompt":"In the attic","tools":["list_files","read_file","spawn_agent","ask_user"]}',25495000,NULL,NULL,11681,NULL,NULL,NULL,'2511ae7aec8c7b78');
INSERT INTO "steps" VALUES('01MB4V9S66Q4EPAQED82YDMN5T-0000003-00001','step.llm="talk"','',2,'Model call','operation','llm','completed',1,0,859000,1798680413423333,1798680413438302,NULL,'{"tool_calls":["ask_user"]}',NULL,0,'{"model":"anthropic:claude-haiku-4-5","prompt":"And the older one?","tools":["list_files","read_file","spawn_agent","ask_user"]}',25511250,NULL,NULL,8444,NULL,NULL,NULL,'2511ae7aec8c7b78');
INSERT INTO "steps" VALUES('01MB4V9S66Q4EPAQED82YDMN5T-0000003-00002','step.llm="talk".1','01MB4V9S66Q4EPAQED82YDMN5T-0000003-00001',2,'ask_user','operation','ask_user','awaiting',1,0,0,1798680413443173,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB4VA18Q6RRDSAQR0XZDQTA3-0000001-00001','step="double"','b91707df3c2acb35',0,'Double','operation',NULL,'completed',1,0,0,1798680413487445,1798680413491376,NULL,'{"amount":42}',NULL,0,'{"amount":42}',NULL,NULL,NULL,165,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB4VA18Q6RRDSAQR0XZDQTA3-0000001-00002','ask="review"','536fd5a56c585c00',0,'Review','operation',NULL,'awaiting',1,0,0,1798680413497201,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000002-00001','step:Prepare#1','6ba92a0d801a7637',0,'Prepare','operation',NULL,'completed',1,0,250000000,1798680413566863,1798680413588609,NULL,'{"number":"question","amount":"120.50"}',NULL,0,'{"kind":"question"}',NULL,NULL,NULL,2392,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000001-00001','step:Prepare#1','a08493f7765e3397',0,'Prepare','operation',NULL,'completed',1,0,250000000,1798680413568392,1798680413583152,NULL,'{"number":"done","amount":"120.50"}',NULL,0,'{"kind":"done"}',NULL,NULL,NULL,1692,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000004-00001','step:Prepare#1','8589cd5e2ea23232',0,'Prepare','operation',NULL,'completed',1,0,250000000,1798680413578965,1798680413587909,NULL,'{"number":"timer","amount":"120.50"}',NULL,0,'{"kind":"timer"}',NULL,NULL,NULL,1950,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000005-00001','step:Prepare#1','076c4c88d64ef962',0,'Prepare','operation',NULL,'completed',1,0,250000000,1798680413579112,1798680413588027,NULL,'{"number":"rule","amount":"120.50"}',NULL,0,'{"kind":"rule"}',NULL,NULL,NULL,2014,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000003-00001','step:Prepare#1','9f04cc1598abb26c',0,'Prepare','operation',NULL,'completed',1,0,250000000,1798680413579185,1798680413588480,NULL,'{"number":"event","amount":"120.50"}',NULL,0,'{"kind":"event"}',NULL,NULL,NULL,2088,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000001-00002','step:Pay#1','e085d4ad19cf61fa',0,'Pay','operation','done','completed',1,0,0,1798680413593091,1798680413604485,NULL,'10',NULL,0,'{"claim":{"number":"done","amount":120.5}}',NULL,NULL,'pay',762,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000004-00002','sleep:Rest#1','',0,'Rest','operation',NULL,'active',1,0,0,1798680413598083,NULL,1798680433598076,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000005-00002','step:Pay#1','ac63bd8fe784033f',0,'Pay','operation','rule','awaiting',0,0,0,1798680413598365,NULL,NULL,NULL,NULL,0,'{"claim":{"number":"rule","amount":120.5}}',NULL,NULL,'pay',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000003-00002','event:Wait for the receipt#1','a056b44923fc859c',0,'Wait for the receipt','operation',NULL,'active',1,0,0,1798680413600304,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000002-00002','ask:Pay?#1','536fd5a56c585c00',0,'Pay?','operation',NULL,'awaiting',1,0,0,1798680413601394,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "outputs" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000001-00001-001','letter','Letter','text/plain',NULL,5,NULL,X'5A6FC3AB0A',NULL);
INSERT INTO "outputs" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000004-00001-001','letter','Letter','text/plain',NULL,5,NULL,X'5A6FC3AB0A',NULL);
INSERT INTO "outputs" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000005-00001-001','letter','Letter','text/plain',NULL,5,NULL,X'5A6FC3AB0A',NULL);
INSERT INTO "outputs" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000003-00001-001','letter','Letter','text/plain',NULL,5,NULL,X'5A6FC3AB0A',NULL);
INSERT INTO "outputs" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000002-00001-001','letter','Letter','text/plain',NULL,70000,'564a4d09eb41a8e9ade93a233a4deb857b6ba7acdc0cbf2fe60f7c28616252c0',NULL,NULL);
INSERT INTO "questions" VALUES('01MB4VA18Q6RRDSAQR0XZDQTA3-0000001-00002','question','{"additionalProperties":false,"properties":{"approved":{"title":"Approved","type":"boolean"}},"required":["approved"],"title":"Form","type":"object"}','casework.core.model.schema_forms:Form','null',NULL,NULL,1798680413497172,NULL,NULL,NULL,NULL,NULL,1798680413497847,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,'v1');
INSERT INTO "questions" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000005-00002','rule','{"type":"object","properties":{"approved":{"type":"boolean","description":"A refusal ends the case."},"note":{"type":"string","maxLength":2000}},"required":["approved"]}','','{"claim":{"number":"rule","amount":120.5}}','The rule ''Held'' asks for a person when step.effect == ''rule''.',NULL,1798680413603466,NULL,NULL,NULL,NULL,NULL,1798680413603466,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "questions" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000002-00002','question','{"properties":{"approved":{"title":"Approved","type":"boolean"}},"required":["approved"],"title":"Review","type":"object"}','casework_agents.claims:Review','null',NULL,NULL,1798680413601388,NULL,NULL,NULL,NULL,NULL,1798680413603466,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,'b9c32ad3');
INSERT INTO "audit" VALUES('01MB4V9RKN9PZXQ86QGQQWNKQR',1798680404591482,'workflows/approval.yaml','workflow.publish','approval',NULL,'{"version":1}');
INSERT INTO "audit" VALUES('01MB4V9RXHDRZ7ZW05QKWJVZKW',1798680404910376,'owner','settings.change','claims',NULL,'{"set":["api_key"],"cleared":[]}');
INSERT INTO "audit" VALUES('01MB4V9RXZ7ZTADSDE2KZNMYW2',1798680404925453,'owner','rules.change','workspace',NULL,'{"revision":1,"changed":[{"name":"Held","when":"step.effect == ''rule''","decision":"pause","phase":"before"}],"removed":[]}');
INSERT INTO "audit" VALUES('01MB4V9RYCTN8MDBWH9R59MZ6V',1798680404938239,'owner','schedule.create','01MB4V9RY9RBMGA16K08HSJRGC','01MB4V9RJTDAW5XNVZN1K0E3ZC','{"agent":"approval","cron":"0 0 29 2 *","timezone":"UTC"}');
INSERT INTO "audit" VALUES('01MB4V9RYRD93VSQB5G9Z6HX21',1798680404950813,'owner','schedule.edit','01MB4V9RY9RBMGA16K08HSJRGC','01MB4V9RJTDAW5XNVZN1K0E3ZC','{"enabled":false,"was":{"enabled":true}}');
INSERT INTO "audit" VALUES('01MB4V9RZ9VKEWC5V0PY4HXA68',1798680404959791,'owner','person.invite','01MB4V9RYZAEV0487GAFRPWZDE',NULL,'{"email":"reviewer.f4d3c718@casework.example","role":"reviewer","mission_ids":[]}');
INSERT INTO "audit" VALUES('01MB4V9S4EJHVQF84HWFGWZVN9',1798680405131877,'reviewer.f4d3c718@casework.example','person.join','01MB4V9RYZAEV0487GAFRPWZDE',NULL,'{}');
INSERT INTO "audit" VALUES('01MB4V9S68EXS48J0GVAV73YVX',1798680405190618,'owner','thread.create','helper','01MB4V9RJTDAW5XNVZN1K0E3ZC','{}');
INSERT INTO "audit" VALUES('01MB4V9S6Y55A970JNRVAQ7P95',1798680405204607,'owner','thread.message','01MB4V9S66Q4EPAQED82YDMN5T','01MB4V9RJTDAW5XNVZN1K0E3ZC','{}');
INSERT INTO "audit" VALUES('01MB4VA16QYQP7F165KJTTNF0M',1798680413392200,'owner','thread.message','01MB4V9S66Q4EPAQED82YDMN5T','01MB4V9RJTDAW5XNVZN1K0E3ZC','{}');
INSERT INTO "audit" VALUES('01MB4VA18Q6RRDSAQR0XZDQTA4',1798680413463157,'owner','job.start','01MB4VA18Q6RRDSAQR0XZDQTA3','01MB4V9RJTDAW5XNVZN1K0E3ZC','{"agent":"approval"}');
INSERT INTO "audit" VALUES('01MB4VA1AFS965CRWJR1YYJP8V',1798680413518963,'owner','job.start','01MB4VA1AFS965CRWJR1YYJP8T','01MB4V9RJTDAW5XNVZN1K0E3ZC','{"agent":"claims"}');
INSERT INTO "audit" VALUES('01MB4VA1AND9K3A8TX62ARGEYB',1798680413518963,'owner','budget.set','01MB4VA1AFS965CRWJR1YYJP8T','01MB4V9RJTDAW5XNVZN1K0E3ZC','{"limit":5.0,"period":"total","unit":"usd"}');
INSERT INTO "credentials" VALUES('01MB4V9RZRWZ06VB2ZGDR2WN4H','3d8e6a0eb7c7fb0159a22942536e3fb6bfe701d8e178cfd7bfa18f63c7d1ed52','session','01MB4V9RYZAEV0487GAFRPWZDE','',1798680405131877,1801272404984245,NULL);
INSERT INTO "people" VALUES('01MB4V9RYZAEV0487GAFRPWZDE','reviewer.f4d3c718@casework.example','reviewer.f4d3c718','reviewer',0,1,'$argon2id$v=19$m=65536,t=3,p=4$yoPjXuPROSTLM7yqw/nRhw$mcnCsiE9XjdTpESYqUuigZ720MsIJHgW+x69evhDcVE',NULL);
INSERT INTO "resource_rows" VALUES('01MB4V9RJTDAW5XNVZN1K0E3ZC','claims','done','{"number":"done","amount":"120.50"}','done 120.50',1,1798680413586186,'agent claims');
INSERT INTO "resource_rows" VALUES('01MB4V9RJTDAW5XNVZN1K0E3ZC','claims','timer','{"number":"timer","amount":"120.50"}','timer 120.50',1,1798680413593336,'agent claims');
INSERT INTO "resource_rows" VALUES('01MB4V9RJTDAW5XNVZN1K0E3ZC','claims','rule','{"number":"rule","amount":"120.50"}','rule 120.50',1,1798680413593336,'agent claims');
INSERT INTO "resource_rows" VALUES('01MB4V9RJTDAW5XNVZN1K0E3ZC','claims','event','{"number":"event","amount":"120.50"}','event 120.50',1,1798680413593336,'agent claims');
INSERT INTO "resource_rows" VALUES('01MB4V9RJTDAW5XNVZN1K0E3ZC','claims','question','{"number":"question","amount":"120.50"}','question 120.50',1,1798680413593336,'agent claims');
INSERT INTO "schedules" VALUES('01MB4V9RY9RBMGA16K08HSJRGC','01MB4V9RJTDAW5XNVZN1K0E3ZC','approval','Approval','0 0 29 2 *','UTC',NULL,NULL,'owner','{"amount":1}',NULL,NULL);
INSERT INTO "settings" VALUES('claims','','api_key','gAAAAABrNa9Updx7xL5avY5cBO9-UtanXXEth2qPKLSf5pLnaM3vlpslKrlMwTnXEeNvTbfbfM4GgMyyMr_yU1ryI1TqRQ2lUg==',1);
INSERT INTO "waits" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000003-00002','receipt','{"properties":{"approved":{"title":"Approved","type":"boolean"}},"required":["approved"],"title":"Review","type":"object"}','casework_agents.claims:Review');
INSERT INTO "budgets" VALUES('jobs/01MB4VA1AFS965CRWJR1YYJP8T','01MB4V9RJTDAW5XNVZN1K0E3ZC','usd','total',5000000000,0,1250000000,0);
INSERT INTO "charges" VALUES('01MB4V9S66Q4EPAQED82YDMN5T-0000001-00001-00001-001',1798680413181715,'anthropic','anthropic:claude-haiku-4-5',769000,NULL,0,0,0,639,0,0,26);
INSERT INTO "charges" VALUES('01MB4V9S66Q4EPAQED82YDMN5T-0000002-00001-00001-001',1798680413257796,'anthropic','anthropic:claude-haiku-4-5',529000,NULL,0,0,0,509,0,0,4);
INSERT INTO "charges" VALUES('01MB4V9S66Q4EPAQED82YDMN5T-0000001-00003-00001-001',1798680413327834,'anthropic','anthropic:claude-haiku-4-5',743000,NULL,0,0,0,718,0,0,5);
INSERT INTO "charges" VALUES('01MB4V9S66Q4EPAQED82YDMN5T-0000003-00001-00001-001',1798680413439205,'anthropic','anthropic:claude-haiku-4-5',859000,NULL,0,0,0,759,0,0,20);
INSERT INTO "charges" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000001-00001-00001-001',1798680413586186,'','',250000000,NULL,0,0,0,0,0,0,0);
INSERT INTO "charges" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000004-00001-00001-001',1798680413593336,'','',250000000,NULL,0,0,0,0,0,0,0);
INSERT INTO "charges" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000005-00001-00001-001',1798680413593336,'','',250000000,NULL,0,0,0,0,0,0,0);
INSERT INTO "charges" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000003-00001-00001-001',1798680413593336,'','',250000000,NULL,0,0,0,0,0,0,0);
INSERT INTO "charges" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000002-00001-00001-001',1798680413593336,'','',250000000,NULL,0,0,0,0,0,0,0);
INSERT INTO "decisions" VALUES('01MB4VA1AFS965CRWJR1YYJP8T-0000005-00002-01MB4VA1D6J8CZ71Q6M48K1H9Y',1798680413603466,'before','pause','workspace','Held',1,'step.effect == ''rule''',NULL,'3243f733169d40e597c980bbb375fd8731072beb735f3e643b28422c51dce4c3',NULL,NULL,NULL);
INSERT INTO "exchanges" VALUES('01MB4V9S66Q4EPAQED82YDMN5T-0000001-00001','01MB4V9S66Q4EPAQED82YDMN5T-0000001-00001','[{"role":"user","text":"Find the file"},{"role":"assistant","parts":[{"kind":"call","text":"{\"name\": \"Digger\", \"instructions\": \"Digger task\"}","name":"spawn_agent","call_id":"call_1_0"}],"model":"claude-haiku-4-5","source":"anthropic","context":665}]');
INSERT INTO "exchanges" VALUES('01MB4V9S66Q4EPAQED82YDMN5T-0000002-00001','01MB4V9S66Q4EPAQED82YDMN5T-0000002-00001','[{"role":"user","text":"Digger task"},{"role":"assistant","parts":[{"kind":"text","text":"In the attic"}],"model":"claude-haiku-4-5","source":"anthropic","context":513}]');
INSERT INTO "exchanges" VALUES('01MB4V9S66Q4EPAQED82YDMN5T-0000001-00003','01MB4V9S66Q4EPAQED82YDMN5T-0000001-00001','[{"role":"user","results":[{"call_id":"call_1_0","name":"spawn_agent","text":"In the attic"}]},{"role":"assistant","parts":[{"kind":"text","text":"It is in the attic."}],"model":"claude-haiku-4-5","source":"anthropic","context":723}]');
INSERT INTO "exchanges" VALUES('01MB4V9S66Q4EPAQED82YDMN5T-0000003-00001','01MB4V9S66Q4EPAQED82YDMN5T-0000003-00001','[{"role":"user","text":"And the older one?"},{"role":"assistant","parts":[{"kind":"call","text":"{\"question\": \"Which year?\"}","name":"ask_user","call_id":"call_4_0"}],"model":"claude-haiku-4-5","source":"anthropic","context":779}]');
INSERT INTO "rulesets" VALUES('workspace',1,'[{"name":"Held","when":"step.effect == ''rule''","decision":"pause","phase":"before","version":1}]');
INSERT INTO "spending" VALUES(1798675200000000,'01MB4V9RJTDAW5XNVZN1K0E3ZC','helper','','anthropic','anthropic:claude-haiku-4-5',2900000,0,4,2625,0,0,55);
INSERT INTO "spending" VALUES(1798675200000000,'01MB4V9RJTDAW5XNVZN1K0E3ZC','claims','','','',1250000000,0,5,0,0,0,0);
INSERT INTO "workflows" VALUES('approval',1,'workflows/approval.yaml','8767fcc34e89df85dbbe94c48bcc8bf8a6e2e5e7f38dd65d91a03edc5e954201');
INSERT INTO "workflow_versions" VALUES('approval',1,'workflows/approval.yaml',NULL,'workflows/approval.yaml',1798680404591482,'name: approval
inputs:
  amount: {type: integer}
steps:
  - id: double
    uses: data.set
    with: {amount: "${{ inputs.amount * 2 }}"}
  - id: review
    uses: human.ask
output: ${{ [steps.double.amount, steps.review.approved] }}
');
INSERT INTO "threads" VALUES('01MB4V9S66Q4EPAQED82YDMN5T','Find the file','01MB4V9S66Q4EPAQED82YDMN5T-0000003',0,1798680413392200);
INSERT INTO "thread_messages" VALUES('01MB4V9S66Q4EPAQED82YDMN5T-0000001','Find the file',0,NULL,'01MB4V9S66Q4EPAQED82YDMN5T-0000001',NULL,0);
INSERT INTO "thread_messages" VALUES('01MB4V9S66Q4EPAQED82YDMN5T-0000002','And the older one?',0,NULL,'01MB4V9S66Q4EPAQED82YDMN5T-0000003',NULL,0);
INSERT INTO "search_entries" VALUES(1,'01MB4V9S66Q4EPAQED82YDMN5T-0000000',1798680405196101,'f3e5c8aba70e3 fe3a0540f9994 fdf0f30a8fefd f0945da421672 f4271e97dd0b8 wchat wwith whelper');
INSERT INTO "search_entries" VALUES(2,'01MB4V9S66Q4EPAQED82YDMN5T-0000001',1798680405221576,'f8d62be0b400c fe3a0540f9994 fdf0f30a8fefd f0945da421672 f4271e97dd0b8 wturn w1 wfind wthe wfile');
INSERT INTO "search_queue" VALUES('t0179868041318171572856f442ed9983f00000000','01MB4V9S66Q4EPAQED82YDMN5T-0000000 01MB4V9S66Q4EPAQED82YDMN5T-0000001');
INSERT INTO "search_queue" VALUES('t01798680413191007786d790ab95da83e00000000','01MB4V9S66Q4EPAQED82YDMN5T-0000000 01MB4V9S66Q4EPAQED82YDMN5T-0000002');
INSERT INTO "search_queue" VALUES('t017986804132012472f3855b489834eab00000000','01MB4V9S66Q4EPAQED82YDMN5T-0000000');
INSERT INTO "search_queue" VALUES('t01798680413212761f091bc12e4ee634200000000','01MB4V9S66Q4EPAQED82YDMN5T-0000001');
INSERT INTO "search_queue" VALUES('t01798680413224287b0e261f65cbd728d00000000','01MB4V9S66Q4EPAQED82YDMN5T-0000000');
INSERT INTO "search_queue" VALUES('t01798680413257796ed6be84e7a9b16aa00000000','01MB4V9S66Q4EPAQED82YDMN5T-0000000 01MB4V9S66Q4EPAQED82YDMN5T-0000002');
INSERT INTO "search_queue" VALUES('t01798680413262528e6a8e5f95323e1f200000000','01MB4V9S66Q4EPAQED82YDMN5T-0000001 01MB4V9S66Q4EPAQED82YDMN5T-0000002');
INSERT INTO "search_queue" VALUES('t0179868041329269131f48b930630cb2800000000','01MB4V9S66Q4EPAQED82YDMN5T-0000000');
INSERT INTO "search_queue" VALUES('t01798680413308054cfe8899099ea622f00000000','01MB4V9S66Q4EPAQED82YDMN5T-0000001');
INSERT INTO "search_queue" VALUES('t0179868041332783439dba92da3dd4d0700000000','01MB4V9S66Q4EPAQED82YDMN5T-0000000 01MB4V9S66Q4EPAQED82YDMN5T-0000001');
INSERT INTO "search_queue" VALUES('t017986804133320368259e4a9d9065c3800000000','01MB4V9S66Q4EPAQED82YDMN5T-0000001');
INSERT INTO "search_queue" VALUES('t01798680413349868e8aac91b501a9e4c00000000','01MB4V9S66Q4EPAQED82YDMN5T-0000001');
INSERT INTO "search_queue" VALUES('t0179868041335508334cb553a6f07684f00000000','01MB4V9S66Q4EPAQED82YDMN5T-0000000');
INSERT INTO "search_queue" VALUES('t017986804133922007fe4f44b19acb6da00000000','01MB4V9S66Q4EPAQED82YDMN5T-0000000 01MB4V9S66Q4EPAQED82YDMN5T-0000001 01MB4V9S66Q4EPAQED82YDMN5T-0000003');
INSERT INTO "search_queue" VALUES('t017986804134065469ca210598ccf6f900000000','01MB4V9S66Q4EPAQED82YDMN5T-0000000');
INSERT INTO "search_queue" VALUES('t01798680413439205b867d1cb599c08e700000000','01MB4V9S66Q4EPAQED82YDMN5T-0000000 01MB4V9S66Q4EPAQED82YDMN5T-0000003');
INSERT INTO "search_queue" VALUES('t01798680413447647de3da7d87fd0482000000000','01MB4V9S66Q4EPAQED82YDMN5T-0000000 01MB4V9S66Q4EPAQED82YDMN5T-0000003');
INSERT INTO "search_queue" VALUES('t01798680413463157b56dfbef1d44c61300000000','01MB4VA18Q6RRDSAQR0XZDQTA3-0000000');
INSERT INTO "search_queue" VALUES('t0179868041346909430fd0e7c5113afc000000000','01MB4VA18Q6RRDSAQR0XZDQTA3-0000000');
INSERT INTO "search_queue" VALUES('t01798680413479986370f0192965f9cfe00000000','01MB4VA18Q6RRDSAQR0XZDQTA3-0000000 01MB4VA18Q6RRDSAQR0XZDQTA3-0000001');
INSERT INTO "search_queue" VALUES('t01798680413482448832be11533ec622500000000','01MB4VA18Q6RRDSAQR0XZDQTA3-0000000');
INSERT INTO "search_queue" VALUES('t01798680413485689ec6535a26f055bd300000000','01MB4VA18Q6RRDSAQR0XZDQTA3-0000000');
INSERT INTO "search_queue" VALUES('t0179868041349170375f93a1ff486d62b00000000','01MB4VA18Q6RRDSAQR0XZDQTA3-0000001');
INSERT INTO "search_queue" VALUES('t01798680413502819cbd1742d95e0b2fb00000000','01MB4VA18Q6RRDSAQR0XZDQTA3-0000000 01MB4VA18Q6RRDSAQR0XZDQTA3-0000001');
INSERT INTO "search_queue" VALUES('t0179868041351896357f65245fbcdb56800000000','01MB4VA1AFS965CRWJR1YYJP8T-0000000');
INSERT INTO "search_queue" VALUES('t01798680413528445f70c6f892072391500000000','01MB4VA1AFS965CRWJR1YYJP8T-0000000');
INSERT INTO "search_queue" VALUES('t017986804135347214f8fb86afb1051c500000000','01MB4VA1AFS965CRWJR1YYJP8T-0000000 01MB4VA1AFS965CRWJR1YYJP8T-0000001 01MB4VA1AFS965CRWJR1YYJP8T-0000002 01MB4VA1AFS965CRWJR1YYJP8T-0000003 01MB4VA1AFS965CRWJR1YYJP8T-0000004 01MB4VA1AFS965CRWJR1YYJP8T-0000005');
INSERT INTO "search_queue" VALUES('t01798680413556055c6bf7760710af25500000000','01MB4VA1AFS965CRWJR1YYJP8T-0000000');
INSERT INTO "search_queue" VALUES('t017986804135678803547175eb12c14ae00000000','01MB4VA1AFS965CRWJR1YYJP8T-0000000');
INSERT INTO "search_queue" VALUES('t01798680413586186db2c2c66eb5ec31100000000','01MB4VA1AFS965CRWJR1YYJP8T-0000000 01MB4VA1AFS965CRWJR1YYJP8T-0000001');
INSERT INTO "search_queue" VALUES('t01798680413593336ac7deed06393ef2400000000','01MB4VA1AFS965CRWJR1YYJP8T-0000000 01MB4VA1AFS965CRWJR1YYJP8T-0000002 01MB4VA1AFS965CRWJR1YYJP8T-0000003 01MB4VA1AFS965CRWJR1YYJP8T-0000004 01MB4VA1AFS965CRWJR1YYJP8T-0000005');
INSERT INTO "search_queue" VALUES('t017986804136102424777099b3e357d500000000','01MB4VA1AFS965CRWJR1YYJP8T-0000001');
INSERT INTO "search_queue" VALUES('t01798680413617257f46bb37a7339353e00000000','01MB4VA1AFS965CRWJR1YYJP8T-0000000 01MB4VA1AFS965CRWJR1YYJP8T-0000002 01MB4VA1AFS965CRWJR1YYJP8T-0000003 01MB4VA1AFS965CRWJR1YYJP8T-0000004 01MB4VA1AFS965CRWJR1YYJP8T-0000005');
INSERT INTO "search_queue" VALUES('t0179868041362458680991b906ab8b2f200000000','01MB4VA1AFS965CRWJR1YYJP8T-0000001');
INSERT INTO "search_queue" VALUES('t0179868041366014960b80e05597e0f8c00000000','01MB4VA1AFS965CRWJR1YYJP8T-0000000');
INSERT INTO "search_queue" VALUES('t01798680413681284a16194814d01bf0f00000000','01MB4VA1AFS965CRWJR1YYJP8T-0000000');
INSERT INTO "search_turns" VALUES('',1);
INSERT INTO "endings" VALUES('01798680413262528e6a8e5f95323e1f201MB4V9S66Q4EPAQED82YDMN5T','01MB4V9S66Q4EPAQED82YDMN5T','01MB4V9RJTDAW5XNVZN1K0E3ZC','helper',1798680413262528,NULL,1,0,'',0);
INSERT INTO "endings" VALUES('017986804133320368259e4a9d9065c3801MB4V9S66Q4EPAQED82YDMN5T','01MB4V9S66Q4EPAQED82YDMN5T','01MB4V9RJTDAW5XNVZN1K0E3ZC','helper',1798680413332036,NULL,1,0,'',0);
INSERT INTO "endings" VALUES('0179868041335508334cb553a6f07684f01MB4V9S66Q4EPAQED82YDMN5T','01MB4V9S66Q4EPAQED82YDMN5T','01MB4V9RJTDAW5XNVZN1K0E3ZC','helper',1798680413355083,'completed',0,0,'',0);
INSERT INTO "endings" VALUES('0179868041362458680991b906ab8b2f201MB4VA1AFS965CRWJR1YYJP8T','01MB4VA1AFS965CRWJR1YYJP8T','01MB4V9RJTDAW5XNVZN1K0E3ZC','claims',1798680413624586,NULL,1,0,'',0);
COMMIT;
