BEGIN TRANSACTION;
CREATE TABLE arrivals (
	"trigger" TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	outcome TEXT NOT NULL, 
	target_id TEXT NOT NULL, 
	event_id TEXT, 
	PRIMARY KEY ("trigger", digest)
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
INSERT INTO "audit" VALUES('01MB35EZRAD1EESJTXE4WWJ54Q',1798623952645870,'workflows/approval.yaml','workflow.publish','approval',NULL,'{"version":1}');
INSERT INTO "audit" VALUES('01MB35F01MSPXSWFEDB05A3DJF',1798623952946042,'owner','settings.change','claims',NULL,'{"set":["api_key"],"cleared":[]}');
INSERT INTO "audit" VALUES('01MB35F021T8CQ5A46ZJ4F71KT',1798623952959238,'owner','rules.change','workspace',NULL,'{"revision":1,"changed":[{"name":"Held","when":"step.effect == ''rule''","decision":"pause","phase":"before"}],"removed":[]}');
INSERT INTO "audit" VALUES('01MB35F02DSFJCR3F3TDKB6ZDB',1798623952970934,'owner','schedule.create','01MB35F02AW23XDYPFZN4T45DH','01MB35EZQN2W1SXDCTC2PF5VYH','{"agent":"approval","cron":"0 0 29 2 *","timezone":"UTC"}');
INSERT INTO "audit" VALUES('01MB35F02RC4R37F7K7VSKVYXR',1798623952982688,'owner','schedule.edit','01MB35F02AW23XDYPFZN4T45DH','01MB35EZQN2W1SXDCTC2PF5VYH','{"enabled":false,"was":{"enabled":true}}');
INSERT INTO "audit" VALUES('01MB35F034RMAB8ZEVKZ27NYWX',1798623952990144,'owner','person.invite','01MB35F02XE71M9FRV3XV5A1GM',NULL,'{"email":"reviewer.b30d3cd8@casework.example","role":"reviewer","mission_ids":[]}');
INSERT INTO "audit" VALUES('01MB35F0BRQQ7N0A7DD9MMMJXF',1798623953269477,'reviewer.b30d3cd8@casework.example','person.join','01MB35F02XE71M9FRV3XV5A1GM',NULL,'{}');
INSERT INTO "audit" VALUES('01MB35F0DCG4JWKH7HR7DG5C3R',1798623953322775,'owner','thread.create','helper','01MB35EZQN2W1SXDCTC2PF5VYH','{}');
INSERT INTO "audit" VALUES('01MB35F0DYR5AS4BAB13BJKMAM',1798623953336049,'owner','thread.message','01MB35F0DBRBACK2AB0JJENB0V','01MB35EZQN2W1SXDCTC2PF5VYH','{}');
INSERT INTO "audit" VALUES('01MB35F6FN5F06RED90TNRWY43',1798623959534745,'owner','thread.message','01MB35F0DBRBACK2AB0JJENB0V','01MB35EZQN2W1SXDCTC2PF5VYH','{}');
INSERT INTO "audit" VALUES('01MB35F6HGAECZEAJHNVGDDBMR',1798623959599592,'owner','job.start','01MB35F6HFCVHNFHDM1TGSFAFV','01MB35EZQN2W1SXDCTC2PF5VYH','{"agent":"approval"}');
INSERT INTO "audit" VALUES('01MB35F6JSF17FSA93QMQF2WKW',1798623959641079,'owner','job.start','01MB35F6JSF17FSA93QMQF2WKV','01MB35EZQN2W1SXDCTC2PF5VYH','{"agent":"claims"}');
INSERT INTO "audit" VALUES('01MB35F6JXE3Y32ZCAPN005WAG',1798623959641079,'owner','budget.set','01MB35F6JSF17FSA93QMQF2WKV','01MB35EZQN2W1SXDCTC2PF5VYH','{"limit":5.0,"period":"total","unit":"usd"}');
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
CREATE TABLE autonomy_policies (
	mission_id TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	question TEXT NOT NULL, 
	max_error DOUBLE NOT NULL, 
	sample DOUBLE NOT NULL, 
	condition TEXT, 
	PRIMARY KEY (mission_id, agent, question)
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
INSERT INTO "batches" VALUES('01MB35F0DBRBACK2AB0JJENB0V-0000001','turns',1,0,0,0,1,0);
INSERT INTO "batches" VALUES('01MB35F0DBRBACK2AB0JJENB0V-0000002','workers',10000,0,0,0,0,0);
INSERT INTO "batches" VALUES('01MB35F6HFCVHNFHDM1TGSFAFV-0000001','map:steps#1',100,0,1,0,1,0);
INSERT INTO "batches" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000001','map:settle#1',100,0,1,0,4,0);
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
INSERT INTO "budgets" VALUES('jobs/01MB35F6JSF17FSA93QMQF2WKV','01MB35EZQN2W1SXDCTC2PF5VYH','usd','total',5000000000,0,1250000000,0);
CREATE TABLE calls (
	case_id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	state TEXT NOT NULL, 
	position INTEGER, 
	due_at BIGINT, 
	cause TEXT, 
	PRIMARY KEY (case_id, "key")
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
	error TEXT, cause TEXT, unpriced BIGINT DEFAULT '0' NOT NULL, exact_input TEXT, exact_result TEXT, undo TEXT, undo_plan TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "cases" VALUES('01MB35F0DBRBACK2AB0JJENB0V-0000000','01MB35F0DBRBACK2AB0JJENB0V',NULL,'','active',3,NULL,NULL,0,0,0,0,1798623953327445,NULL,'Chat with Helper','',NULL,NULL,0,'{}','null',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES('01MB35F0DBRBACK2AB0JJENB0V-0000001','01MB35F0DBRBACK2AB0JJENB0V','01MB35F0DBRBACK2AB0JJENB0V-0000001','turns','completed',2,NULL,NULL,0,0,3,1512000,1798623953345230,1798623959501712,'Turn 1','turn',NULL,NULL,0,'{}','"Find the file"','"It is in the attic."',NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES('01MB35F0DBRBACK2AB0JJENB0V-0000002','01MB35F0DBRBACK2AB0JJENB0V','01MB35F0DBRBACK2AB0JJENB0V-0000002','workers','completed',1,NULL,NULL,0,0,1,529000,1798623959424278,1798623959453416,'Worker 1','worker','01MB35F0DBRBACK2AB0JJENB0V-0000001-00002',NULL,0,'{}','{"name":"Digger","instructions":"Digger task","methodology":null,"tools":["list_files","read_file","update_checklist"],"dropped":[],"deadline":1798624467452648}','"In the attic"',NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES('01MB35F0DBRBACK2AB0JJENB0V-0000003','01MB35F0DBRBACK2AB0JJENB0V','01MB35F0DBRBACK2AB0JJENB0V-0000001','turns','awaiting',1,NULL,NULL,0,0,2,859000,1798623959545494,NULL,'Turn 2','turn',NULL,NULL,0,'{}','"And the older one?"',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES('01MB35F6HFCVHNFHDM1TGSFAFV-0000000','01MB35F6HFCVHNFHDM1TGSFAFV',NULL,'','active',1,NULL,NULL,0,0,0,0,1798623959605722,NULL,'Approval','',NULL,NULL,0,'{}','null',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES('01MB35F6HFCVHNFHDM1TGSFAFV-0000001','01MB35F6HFCVHNFHDM1TGSFAFV','01MB35F6HFCVHNFHDM1TGSFAFV-0000001','work','awaiting',1,NULL,NULL,0,0,2,0,1798623959616016,NULL,'Approval','steps',NULL,NULL,0,'{}','null',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000000','01MB35F6JSF17FSA93QMQF2WKV',NULL,'','active',1,NULL,NULL,0,0,0,0,1798623959647743,NULL,'Claims','',NULL,NULL,0,'{}','null',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000001','01MB35F6JSF17FSA93QMQF2WKV','01MB35F6JSF17FSA93QMQF2WKV-0000001','work','completed',1,NULL,NULL,0,0,2,250000000,1798623959667481,1798623959750619,'done','settle',NULL,NULL,0,'{}','"done"','["120.50",10]',NULL,NULL,0,NULL,'["list",[["decimal","120.50"],10]]',NULL,NULL);
INSERT INTO "cases" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000002','01MB35F6JSF17FSA93QMQF2WKV','01MB35F6JSF17FSA93QMQF2WKV-0000001','work','awaiting',1,NULL,NULL,0,0,2,250000000,1798623959667481,NULL,'question','settle',NULL,NULL,0,'{}','"question"',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000003','01MB35F6JSF17FSA93QMQF2WKV','01MB35F6JSF17FSA93QMQF2WKV-0000001','work','active',1,NULL,NULL,0,0,2,250000000,1798623959667481,NULL,'event','settle',NULL,NULL,0,'{}','"event"',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000004','01MB35F6JSF17FSA93QMQF2WKV','01MB35F6JSF17FSA93QMQF2WKV-0000001','work','active',1,NULL,1798623979720829,0,0,2,250000000,1798623959667481,NULL,'timer','settle',NULL,NULL,0,'{}','"timer"',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "cases" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000005','01MB35F6JSF17FSA93QMQF2WKV','01MB35F6JSF17FSA93QMQF2WKV-0000001','work','awaiting',1,NULL,NULL,0,0,2,250000000,1798623959667481,NULL,'rule','settle',NULL,NULL,0,'{}','"rule"',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
CREATE TABLE casework_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT casework_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "casework_version" VALUES('0009');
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
INSERT INTO "charges" VALUES('01MB35F0DBRBACK2AB0JJENB0V-0000001-00001-00001-001',1798623959409938,'anthropic','anthropic:claude-haiku-4-5',769000,NULL,0,0,0,639,0,0,26);
INSERT INTO "charges" VALUES('01MB35F0DBRBACK2AB0JJENB0V-0000002-00001-00001-001',1798623959439074,'anthropic','anthropic:claude-haiku-4-5',529000,NULL,0,0,0,509,0,0,4);
INSERT INTO "charges" VALUES('01MB35F0DBRBACK2AB0JJENB0V-0000001-00003-00001-001',1798623959498601,'anthropic','anthropic:claude-haiku-4-5',743000,NULL,0,0,0,718,0,0,5);
INSERT INTO "charges" VALUES('01MB35F0DBRBACK2AB0JJENB0V-0000003-00001-00001-001',1798623959575834,'anthropic','anthropic:claude-haiku-4-5',859000,NULL,0,0,0,759,0,0,20);
INSERT INTO "charges" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000001-00001-00001-001',1798623959711531,'','',250000000,NULL,0,0,0,0,0,0,0);
INSERT INTO "charges" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000004-00001-00001-001',1798623959711531,'','',250000000,NULL,0,0,0,0,0,0,0);
INSERT INTO "charges" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000005-00001-00001-001',1798623959711531,'','',250000000,NULL,0,0,0,0,0,0,0);
INSERT INTO "charges" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000003-00001-00001-001',1798623959711531,'','',250000000,NULL,0,0,0,0,0,0,0);
INSERT INTO "charges" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000002-00001-00001-001',1798623959719292,'','',250000000,NULL,0,0,0,0,0,0,0);
CREATE TABLE chat_agents (
	name TEXT NOT NULL, 
	settings TEXT NOT NULL, 
	PRIMARY KEY (name)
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
INSERT INTO "credentials" VALUES('01MB35F03EGS0ERE51GPQY00AQ','433ca9b7da83516b8ef13e8f02a199922bd07f567e47102fd8eaa538982a08f7','session','01MB35F02XE71M9FRV3XV5A1GM','',1798623953269477,1801215953006336,NULL);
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
INSERT INTO "decisions" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000005-00002-01MB35F6NK53NVD4C7HV4EE5S3',1798623959728691,'before','pause','workspace','Held',1,'step.effect == ''rule''',NULL,'3243f733169d40e597c980bbb375fd8731072beb735f3e643b28422c51dce4c3',NULL,NULL,NULL);
CREATE TABLE errands (
	id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	detail TEXT NOT NULL, 
	attempts INTEGER NOT NULL, 
	sent_at BIGINT, 
	notice TEXT, 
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
CREATE TABLE exchanges (
	step_id TEXT NOT NULL, 
	first_step_id TEXT NOT NULL, 
	messages TEXT NOT NULL, 
	PRIMARY KEY (step_id)
);
INSERT INTO "exchanges" VALUES('01MB35F0DBRBACK2AB0JJENB0V-0000001-00001','01MB35F0DBRBACK2AB0JJENB0V-0000001-00001','[{"role":"user","text":"Find the file"},{"role":"assistant","parts":[{"kind":"call","text":"{\"name\": \"Digger\", \"instructions\": \"Digger task\"}","name":"spawn_agent","call_id":"call_1_0"}],"model":"claude-haiku-4-5","source":"anthropic","context":665}]');
INSERT INTO "exchanges" VALUES('01MB35F0DBRBACK2AB0JJENB0V-0000002-00001','01MB35F0DBRBACK2AB0JJENB0V-0000002-00001','[{"role":"user","text":"Digger task"},{"role":"assistant","parts":[{"kind":"text","text":"In the attic"}],"model":"claude-haiku-4-5","source":"anthropic","context":513}]');
INSERT INTO "exchanges" VALUES('01MB35F0DBRBACK2AB0JJENB0V-0000001-00003','01MB35F0DBRBACK2AB0JJENB0V-0000001-00001','[{"role":"user","results":[{"call_id":"call_1_0","name":"spawn_agent","text":"In the attic"}]},{"role":"assistant","parts":[{"kind":"text","text":"It is in the attic."}],"model":"claude-haiku-4-5","source":"anthropic","context":723}]');
INSERT INTO "exchanges" VALUES('01MB35F0DBRBACK2AB0JJENB0V-0000003-00001','01MB35F0DBRBACK2AB0JJENB0V-0000003-00001','[{"role":"user","text":"And the older one?"},{"role":"assistant","parts":[{"kind":"call","text":"{\"question\": \"Which year?\"}","name":"ask_user","call_id":"call_4_0"}],"model":"claude-haiku-4-5","source":"anthropic","context":779}]');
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
CREATE TABLE governance (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE group_members (
	name TEXT NOT NULL, 
	email TEXT NOT NULL, 
	PRIMARY KEY (name, email)
);
CREATE TABLE holds (
	step_id TEXT NOT NULL, 
	budget_id TEXT NOT NULL, 
	amount BIGINT NOT NULL, 
	asked BOOLEAN NOT NULL, 
	PRIMARY KEY (step_id)
);
CREATE TABLE job_inputs (
	job_id TEXT NOT NULL, 
	input TEXT NOT NULL, timing TEXT, 
	PRIMARY KEY (job_id)
);
INSERT INTO "job_inputs" VALUES('01MB35F0DBRBACK2AB0JJENB0V','{}',NULL);
INSERT INTO "job_inputs" VALUES('01MB35F6HFCVHNFHDM1TGSFAFV','{"amount":21}',NULL);
INSERT INTO "job_inputs" VALUES('01MB35F6JSF17FSA93QMQF2WKV','{}',NULL);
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
INSERT INTO "jobs" VALUES('01MB35F0DBRBACK2AB0JJENB0V','01MB35EZQN2W1SXDCTC2PF5VYH','helper','Chat with Helper','{"type":"fresh_start"}','owner',NULL,NULL,NULL,'01MB35F0DBRBACK2AB0JJENB0V',0,'awaiting','{"turns": {"completed": 1, "awaiting": 1}, "workers": {"completed": 1}}',2900000,2,3,2,1798623953322775,1798623953327445,NULL,0,1,0,NULL,0,NULL,'owner',NULL,NULL,NULL,'5bcb37ef9547cc0d','');
INSERT INTO "jobs" VALUES('01MB35F6HFCVHNFHDM1TGSFAFV','01MB35EZQN2W1SXDCTC2PF5VYH','approval','Approval','{"type":"fresh_start"}','owner',NULL,NULL,NULL,'01MB35F6HFCVHNFHDM1TGSFAFV',0,'awaiting','{"work": {"awaiting": 1}}',0,0,1,1,1798623959599592,1798623959605722,NULL,0,1,0,NULL,0,1,NULL,NULL,NULL,NULL,'d2eb831365c355c5','');
INSERT INTO "jobs" VALUES('01MB35F6JSF17FSA93QMQF2WKV','01MB35EZQN2W1SXDCTC2PF5VYH','claims','Claims','{"type":"fresh_start"}','owner',NULL,NULL,NULL,'01MB35F6JSF17FSA93QMQF2WKV',0,'active','{"work": {"active": 2, "awaiting": 2, "completed": 1}}',1250000000,0,5,1,1798623959641079,1798623959647743,NULL,0,1,0,NULL,0,NULL,NULL,NULL,NULL,NULL,'9d89073c239bcf14','');
CREATE TABLE locks (
	step_id TEXT NOT NULL, 
	mission_id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	position BIGINT NOT NULL, 
	PRIMARY KEY (step_id)
);
CREATE TABLE logs (
	step_id TEXT NOT NULL, 
	attempt INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	at BIGINT NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (step_id, attempt, number)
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
	created_at BIGINT NOT NULL, 
	PRIMARY KEY (id)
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
INSERT INTO "missions" VALUES('01MB35EZQN2W1SXDCTC2PF5VYH','General','{}',NULL,1,'{"pending":0,"active":1,"completed":0,"awaiting":2}',1252900000,1798623952628126,0,1);
CREATE TABLE notices (
	id TEXT NOT NULL, 
	type TEXT NOT NULL, 
	data TEXT NOT NULL, 
	PRIMARY KEY (id)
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
INSERT INTO "outputs" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000001-00001-001','letter','Letter','text/plain',NULL,5,NULL,X'5A6FC3AB0A',NULL);
INSERT INTO "outputs" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000004-00001-001','letter','Letter','text/plain',NULL,5,NULL,X'5A6FC3AB0A',NULL);
INSERT INTO "outputs" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000005-00001-001','letter','Letter','text/plain',NULL,5,NULL,X'5A6FC3AB0A',NULL);
INSERT INTO "outputs" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000003-00001-001','letter','Letter','text/plain',NULL,5,NULL,X'5A6FC3AB0A',NULL);
INSERT INTO "outputs" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000002-00001-001','letter','Letter','text/plain',NULL,70000,'564a4d09eb41a8e9ade93a233a4deb857b6ba7acdc0cbf2fe60f7c28616252c0',NULL,NULL);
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
INSERT INTO "people" VALUES('01MB35F02XE71M9FRV3XV5A1GM','reviewer.b30d3cd8@casework.example','reviewer.b30d3cd8','reviewer',0,1,'$argon2id$v=19$m=65536,t=3,p=4$CHrOIBUlf8oON28shIMp3A$mImxVN55okcF7pykaM5mWRCibZTXutINGP1WFrB1fPI',NULL);
CREATE TABLE people_groups (
	name TEXT NOT NULL, 
	revision INTEGER NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE pinned_cases (
	mission_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	case_id TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	PRIMARY KEY (mission_id, name, case_id)
);
CREATE TABLE proofs (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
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
INSERT INTO "questions" VALUES('01MB35F6HFCVHNFHDM1TGSFAFV-0000001-00002','question','{"additionalProperties":false,"properties":{"approved":{"title":"Approved","type":"boolean"}},"required":["approved"],"title":"Form","type":"object"}','casework.core.model.schema_forms:Form','null',NULL,NULL,1798623959626826,NULL,NULL,NULL,NULL,NULL,1798623959627177,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,'v1');
INSERT INTO "questions" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000005-00002','rule','{"type":"object","properties":{"approved":{"type":"boolean","description":"A refusal ends the case."},"note":{"type":"string","maxLength":2000}},"required":["approved"]}','','{"claim":{"number":"rule","amount":120.5}}','The rule ''Held'' asks for a person when step.effect == ''rule''.',NULL,1798623959728691,NULL,NULL,NULL,NULL,NULL,1798623959728691,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "questions" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000002-00002','question','{"properties":{"approved":{"title":"Approved","type":"boolean"}},"required":["approved"],"title":"Review","type":"object"}','casework_agents.claims:Review','null',NULL,NULL,1798623959728522,NULL,NULL,NULL,NULL,NULL,1798623959739854,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,'b9c32ad3');
CREATE TABLE receipts (
	writer TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	PRIMARY KEY (writer)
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
CREATE TABLE reported_cases (
	id TEXT NOT NULL, 
	their_id TEXT NOT NULL, 
	digest TEXT, 
	known TEXT NOT NULL, 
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
CREATE TABLE reservations (
	id TEXT NOT NULL, 
	scopes TEXT NOT NULL, 
	cost BIGINT NOT NULL, 
	tokens BIGINT NOT NULL, 
	expires_at BIGINT, 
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
INSERT INTO "resource_rows" VALUES('01MB35EZQN2W1SXDCTC2PF5VYH','claims','done','{"number":"done","amount":"120.50"}','done 120.50',1,1798623959711531,'agent claims');
INSERT INTO "resource_rows" VALUES('01MB35EZQN2W1SXDCTC2PF5VYH','claims','timer','{"number":"timer","amount":"120.50"}','timer 120.50',1,1798623959711531,'agent claims');
INSERT INTO "resource_rows" VALUES('01MB35EZQN2W1SXDCTC2PF5VYH','claims','rule','{"number":"rule","amount":"120.50"}','rule 120.50',1,1798623959711531,'agent claims');
INSERT INTO "resource_rows" VALUES('01MB35EZQN2W1SXDCTC2PF5VYH','claims','event','{"number":"event","amount":"120.50"}','event 120.50',1,1798623959711531,'agent claims');
INSERT INTO "resource_rows" VALUES('01MB35EZQN2W1SXDCTC2PF5VYH','claims','question','{"number":"question","amount":"120.50"}','question 120.50',1,1798623959719292,'agent claims');
CREATE TABLE rulesets (
	id TEXT NOT NULL, 
	revision INTEGER NOT NULL, 
	rules TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "rulesets" VALUES('workspace',1,'[{"name":"Held","when":"step.effect == ''rule''","decision":"pause","phase":"before","version":1}]');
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
INSERT INTO "schedules" VALUES('01MB35F02AW23XDYPFZN4T45DH','01MB35EZQN2W1SXDCTC2PF5VYH','approval','Approval','0 0 29 2 *','UTC',NULL,NULL,'owner','{"amount":1}',NULL,NULL);
CREATE TABLE sent_forms (
	id TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	location TEXT, 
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
INSERT INTO "settings" VALUES('claims','','api_key','gAAAAABrNNLQgZ6ggryROxdQA2haDvBXGvmRFudKoI6IpoxSo1JYZZQEBUcPmeUjZJ_OFdOcnxJvTvS8wY7dBuyQfTfvn-QoVQ==',1);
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
INSERT INTO "spending" VALUES(1798588800000000,'01MB35EZQN2W1SXDCTC2PF5VYH','helper','','anthropic','anthropic:claude-haiku-4-5',2900000,0,4,2625,0,0,55);
INSERT INTO "spending" VALUES(1798588800000000,'01MB35EZQN2W1SXDCTC2PF5VYH','claims','','','',1250000000,0,5,0,0,0,0);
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
INSERT INTO "steps" VALUES('01MB35F0DBRBACK2AB0JJENB0V-0000001-00001','step.llm="talk"','',1,'Model call','operation','llm','completed',1,0,769000,1798623957471682,1798623959409348,NULL,'{"tool_calls":["spawn_agent"]}',NULL,0,'{"model":"anthropic:claude-haiku-4-5","prompt":"Find the file","tools":["list_files","read_file","spawn_agent","ask_user"]}',24562500,NULL,NULL,1921824,NULL,NULL,NULL,'c235245b9056a0a6');
INSERT INTO "steps" VALUES('01MB35F0DBRBACK2AB0JJENB0V-0000001-00002','step.llm="talk".1','01MB35F0DBRBACK2AB0JJENB0V-0000001-00001',1,'spawn_agent','delegation','spawn_agent','completed',1,0,0,1798623959415365,1798623959478436,NULL,'"In the attic"',NULL,0,'{"name":"Digger","instructions":"Digger task","methodology":null,"tools":[]}',0,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB35F0DBRBACK2AB0JJENB0V-0000002-00001','step.llm="talk"','',1,'Model call','operation','llm','completed',1,0,529000,1798623959428804,1798623959438700,NULL,'"In the attic"',NULL,0,'{"model":"anthropic:claude-haiku-4-5","prompt":"Digger task","tools":["list_files","read_file","update_checklist"]}',23930000,NULL,NULL,7595,NULL,NULL,NULL,'74decf3d01bc5c7f');
INSERT INTO "steps" VALUES('01MB35F0DBRBACK2AB0JJENB0V-0000001-00003','step.llm="talk"/2','01MB35F0DBRBACK2AB0JJENB0V-0000001-00001',1,'Model call','operation','llm','completed',1,0,743000,1798623959485588,1798623959498128,NULL,'"It is in the attic."',NULL,0,'{"model":"anthropic:claude-haiku-4-5","prompt":"In the attic","tools":["list_files","read_file","spawn_agent","ask_user"]}',25496250,NULL,NULL,10630,NULL,NULL,NULL,'c235245b9056a0a6');
INSERT INTO "steps" VALUES('01MB35F0DBRBACK2AB0JJENB0V-0000003-00001','step.llm="talk"','',2,'Model call','operation','llm','completed',1,0,859000,1798623959562105,1798623959575317,NULL,'{"tool_calls":["ask_user"]}',NULL,0,'{"model":"anthropic:claude-haiku-4-5","prompt":"And the older one?","tools":["list_files","read_file","spawn_agent","ask_user"]}',25512500,NULL,NULL,9488,NULL,NULL,NULL,'c235245b9056a0a6');
INSERT INTO "steps" VALUES('01MB35F0DBRBACK2AB0JJENB0V-0000003-00002','step.llm="talk".1','01MB35F0DBRBACK2AB0JJENB0V-0000003-00001',2,'ask_user','operation','ask_user','awaiting',1,0,0,1798623959578541,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB35F6HFCVHNFHDM1TGSFAFV-0000001-00001','step="double"','b91707df3c2acb35',0,'Double','operation',NULL,'completed',1,0,0,1798623959620851,1798623959623140,NULL,'{"amount":42}',NULL,0,'{"amount":42}',NULL,NULL,NULL,130,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB35F6HFCVHNFHDM1TGSFAFV-0000001-00002','ask="review"','536fd5a56c585c00',0,'Review','operation',NULL,'awaiting',1,0,0,1798623959626843,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000002-00001','step:Prepare#1','6ba92a0d801a7637',0,'Prepare','operation',NULL,'completed',1,0,250000000,1798623959698680,1798623959717803,NULL,'{"number":"question","amount":"120.50"}',NULL,0,'{"kind":"question"}',NULL,NULL,NULL,4914,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000001-00001','step:Prepare#1','a08493f7765e3397',0,'Prepare','operation',NULL,'completed',1,0,250000000,1798623959699354,1798623959710748,NULL,'{"number":"done","amount":"120.50"}',NULL,0,'{"kind":"done"}',NULL,NULL,NULL,4612,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000004-00001','step:Prepare#1','8589cd5e2ea23232',0,'Prepare','operation',NULL,'completed',1,0,250000000,1798623959699583,1798623959710895,NULL,'{"number":"timer","amount":"120.50"}',NULL,0,'{"kind":"timer"}',NULL,NULL,NULL,2773,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000005-00001','step:Prepare#1','076c4c88d64ef962',0,'Prepare','operation',NULL,'completed',1,0,250000000,1798623959701647,1798623959710991,NULL,'{"number":"rule","amount":"120.50"}',NULL,0,'{"kind":"rule"}',NULL,NULL,NULL,2423,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000003-00001','step:Prepare#1','9f04cc1598abb26c',0,'Prepare','operation',NULL,'completed',1,0,250000000,1798623959702436,1798623959711109,NULL,'{"number":"event","amount":"120.50"}',NULL,0,'{"kind":"event"}',NULL,NULL,NULL,1898,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000001-00002','step:Pay#1','e085d4ad19cf61fa',0,'Pay','operation','done','completed',1,0,0,1798623959720517,1798623959741880,NULL,'10',NULL,0,'{"claim":{"number":"done","amount":120.5}}',NULL,NULL,'pay',1431,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000004-00002','sleep:Rest#1','',0,'Rest','operation',NULL,'active',1,0,0,1798623959720836,NULL,1798623979720829,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000005-00002','step:Pay#1','ac63bd8fe784033f',0,'Pay','operation','rule','awaiting',0,0,0,1798623959721178,NULL,NULL,NULL,NULL,0,'{"claim":{"number":"rule","amount":120.5}}',NULL,NULL,'pay',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000003-00002','event:Wait for the receipt#1','a056b44923fc859c',0,'Wait for the receipt','operation',NULL,'active',1,0,0,1798623959722543,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000002-00002','ask:Pay?#1','536fd5a56c585c00',0,'Pay?','operation',NULL,'awaiting',1,0,0,1798623959728532,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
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
INSERT INTO "thread_messages" VALUES('01MB35F0DBRBACK2AB0JJENB0V-0000001','Find the file',0,NULL,'01MB35F0DBRBACK2AB0JJENB0V-0000001',NULL,0);
INSERT INTO "thread_messages" VALUES('01MB35F0DBRBACK2AB0JJENB0V-0000002','And the older one?',0,NULL,'01MB35F0DBRBACK2AB0JJENB0V-0000003',NULL,0);
CREATE TABLE threads (
	id TEXT NOT NULL, 
	title TEXT NOT NULL, 
	turn_id TEXT, 
	uploads INTEGER NOT NULL, 
	updated_at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "threads" VALUES('01MB35F0DBRBACK2AB0JJENB0V','Find the file','01MB35F0DBRBACK2AB0JJENB0V-0000003',0,1798623959534745);
CREATE TABLE throttle_slots (
	id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE throttles (
	name TEXT NOT NULL, 
	free_at BIGINT NOT NULL, 
	PRIMARY KEY (name)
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
CREATE TABLE waits (
	step_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	form_schema TEXT NOT NULL, 
	form_name TEXT NOT NULL, 
	PRIMARY KEY (step_id)
);
INSERT INTO "waits" VALUES('01MB35F6JSF17FSA93QMQF2WKV-0000003-00002','receipt','{"properties":{"approved":{"title":"Approved","type":"boolean"}},"required":["approved"],"title":"Review","type":"object"}','casework_agents.claims:Review');
CREATE TABLE warnings (
	id TEXT NOT NULL, 
	case_id TEXT NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (id)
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
INSERT INTO "workflow_versions" VALUES('approval',1,'workflows/approval.yaml',NULL,'workflows/approval.yaml',1798623952645870,'name: approval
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
CREATE TABLE workflows (
	name TEXT NOT NULL, 
	version INTEGER, 
	file TEXT, 
	file_digest TEXT, 
	PRIMARY KEY (name)
);
INSERT INTO "workflows" VALUES('approval',1,'workflows/approval.yaml','8767fcc34e89df85dbbe94c48bcc8bf8a6e2e5e7f38dd65d91a03edc5e954201');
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
COMMIT;
