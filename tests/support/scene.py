"""A mission with one of everything, each made when it is first asked for."""

import secrets
from functools import cached_property

from casework.core.runtime.values.digests import digest
from casework.features.autonomy.models import AutonomyPolicy
from casework.features.replays.models import NewReplay
from support.waiting import eventually

MARK = "Confidential"
LOOPBACK = "[http]\nprivate_networks = ['127.0.0.1']\n"
"""A project needs these settings for the scene's connection."""


def _spec(name):
    steps = "[{id: both, parallel: [{id: one, uses: data.set, if: 1 < 2}, {id: two, uses: data.set}]}]"
    return f"{{name: {name}, steps: {steps}, tests: [{{name: runs, expect: {{ran: [one]}}}}]}}"


class Scene:
    """Also a mapping, to fill in a path such as `/jobs/{job}`."""

    slug, resource, dashboard, dataset = "office", "parts", "overview", "letters"
    cause = "FileNotFoundError: [Errno …] No such file or directory: …"

    def __init__(self, server, mission):
        self.server, self.mission, self.fresh = server, mission, secrets.token_hex(4)

    def __getitem__(self, name):
        return getattr(self, name)

    def _office(self, draft=False, **launch):
        launch["letters"] = [f"{MARK} letter"]
        return self.server.launch("office", launch, mission_id=self.mission, title=MARK, draft=draft)

    @cached_property
    def job(self):
        return self.server.at_rest(self._office())["id"]

    @cached_property
    def draft(self):
        return self._office(draft=True)

    @cached_property
    def failed(self):
        launch = {"paths": [f"/{MARK}"]}
        return self.server.at_rest(self.server.launch("fragile", launch, mission_id=self.mission))["id"]

    @cached_property
    def alert(self):
        def find():
            listed = self.server.get("/alerts", open=True)["items"]
            return next(
                (it["id"] for it in listed if (it["mission_id"], it["kind"]) == (self.mission, "job_failed")),
                None,
            )

        self.server.post(
            "/reports",
            {
                "job": {
                    "id": f"failed-{self.fresh}",
                    "agent_slug": "outsider",
                    "mission_id": self.mission,
                    "status": "failed",
                    "error": MARK,
                }
            },
        )
        return eventually(find)

    @cached_property
    def waiting_step(self):
        job_id = self._office(wait=True)
        return eventually(lambda: self.server.cases(job_id)[0]["steps"][0]["id"], ignoring=IndexError)

    @cached_property
    def _outside(self):
        job = self.server.at_rest(self.server.launch("porter", mission_id=self.mission))
        return self.server.inbox(job["id"])[0]

    @property
    def outside_step(self):
        return self._outside["step_id"]

    @property
    def link(self):
        return self._outside["link"].rpartition("/")[2]

    @property
    def scan(self):
        return self._outside["document_id"]

    @property
    def job_scope(self):
        return f"jobs/{self.job}"

    @property
    def case(self):
        return f"{self.job}-0000001"

    @property
    def step(self):
        return f"{self.case}-00002"

    @property
    def output(self):
        return f"{self.case}-00001-002"

    @property
    def fresh_name(self):
        return f"name-{self.fresh}"

    @property
    def done_step(self):
        return f"{self.case}-00001"

    @cached_property
    def claim(self):
        steps = f"[{{id: first, uses: data.claim, with: {{key: '{MARK} ${{{{ job.id }}}}'}}}}]"
        tests = "[{name: runs, mocks: {first: {result: true}}, expect: {ran: [first]}}]"
        new = {"spec": f"{{name: claimer, steps: {steps}, tests: {tests}}}", "base": None}
        self.server.http.post("/api/workflows/named/claimer/versions", json=new)
        job = self.server.at_rest(self.server.launch("claimer", mission_id=self.mission))
        return f"{job['id']}-0000001-00001"

    @property
    def claimed_mission(self):
        return self.claim and self.mission

    @cached_property
    def replay(self):
        return self.server.post("/replays", {"job_id": self.failed})["id"]

    @cached_property
    def case_set(self):
        address = f"/api/missions/{self.mission}/case-sets/set-{self.fresh}"
        return self.server.http.put(address, json={"job_id": self.failed}).json()["name"]

    @property
    def agent_with_cases(self):
        return self.failed and "fragile"

    @property
    def previewed_policy(self):
        return digest(
            AutonomyPolicy(agent=self.slug, question=self.fresh, max_error=0.1, sample=0.1).model_dump_json()
        )

    @property
    def previewed_replay(self):
        return digest(NewReplay(agent="fragile", job_id=self.failed).model_dump_json())

    @cached_property
    def document(self):
        page = {"name": f"{MARK} {self.fresh}", "text": f"{MARK} word{self.fresh}"}
        return self.server.post(f"/missions/{self.mission}/knowledge/pages", page)["id"]

    @cached_property
    def passage(self):
        path, own = f"/missions/{self.mission}/knowledge/search", self.document

        def find():
            found = self.server.get(path, q=f"word{self.fresh}")["items"]
            return next((it["passage_id"] for it in found if it["document_id"] == own), None)

        return eventually(find)

    @cached_property
    def group(self):
        self.server.http.put(f"/api/groups/{self.fresh}", json={"members": []}).raise_for_status()
        return self.fresh

    @cached_property
    def connection(self):
        new = dict.fromkeys(("base_url", "token_url", "authorize_url"), "http://127.0.0.1:9")
        new |= {"auth": "oauth2", "client_id": "casework", "client_secret": "hush"}
        self.server.http.put(f"/api/connections/erp-{self.fresh}", json=new).raise_for_status()
        return f"erp-{self.fresh}"

    @cached_property
    def model_step(self):
        launch = {"model": self.model, "prompt": MARK}
        job = self.server.at_rest(self.server.launch("asker", launch, mission_id=self.mission))
        return f"{job['id']}-0000001-00001"

    @property
    def model(self):
        return f"openai:model-{self.fresh}"

    @property
    def used_model(self):
        return self.model_step and self.model

    @property
    def model_case(self):
        return self.model_step.rpartition("-")[0]

    @property
    def charge(self):
        return f"{self.model_step}-00001-001"

    @cached_property
    def rule(self):
        rules = [{"name": self.fresh, "when": f"step.title == '{MARK}'", "decision": "stop"}]
        self.server.http.put(f"/api/missions/{self.mission}/rules", json={"rules": rules}).raise_for_status()
        return self.fresh

    @cached_property
    def file(self):
        file = self.server.post("/files", files={"file": (f"{MARK}.txt", MARK.encode())})
        self._office(draft=True, enclosure=file)
        return file["file_id"]

    @cached_property
    def schedule(self):
        new = {"agent": "office", "mission_id": self.mission, "cron": "0 0 1 6 *", "title": MARK}
        return self.server.post("/schedules", new)["id"]

    @cached_property
    def key(self):
        row = {"values": {"code": f"part-{self.fresh}", "name": MARK}}
        return self.server.post(f"/missions/{self.mission}/resources/parts/rows", row)["key"]

    def _published(self, name):
        self.server.http.post(
            f"/api/workflows/named/{name}/versions", json={"spec": _spec(name), "base": None}
        )
        return name

    @cached_property
    def workflow(self):
        """One that all scenes share, and that none changes."""
        return self._published("shared-workflow")

    @cached_property
    def own_workflow(self):
        return self._published(f"workflow-{self.fresh}")

    @property
    def spec(self):
        return _spec(self.own_workflow)

    @property
    def drafted(self):
        self.server.http.put(f"/api/workflows/named/{self.workflow}/draft", json={"spec": "", "base": 1})
        return self.workflow

    @cached_property
    def workflow_case(self):
        job = self.server.at_rest(self.server.launch(self.workflow, mission_id=self.mission, title=MARK))
        return f"{job['id']}-0000001"

    def _defined(self, name):
        if not self.server.http.get(f"/api/agents/{name}").is_success:
            self.server.http.put(f"/api/chat-agents/{name}", json={"model": "openai:any"}).raise_for_status()
        return name

    @property
    def chat_agent(self):
        return self._defined("shared-chat")

    @cached_property
    def own_chat_agent(self):
        return self._defined(f"chat-{self.fresh}")

    @cached_property
    def thread(self):
        thread_id = self.server.post("/threads", {"agent": self.chat_agent, "mission_id": self.mission})["id"]
        self.server.post(f"/threads/{thread_id}/messages", {"text": MARK})
        return thread_id

    @cached_property
    def controller(self):
        return self.server.post("/controllers", {"name": MARK})["id"]

    @cached_property
    def reported(self):
        job = {"id": self.fresh, "agent_slug": "outsider", "mission_id": self.mission}
        return self.server.post("/reports", {"job": job})["id"]

    @cached_property
    def _invitation(self):
        return self.server.post("/people", {"email": f"{self.fresh}@casework.example", "role": "viewer"})

    @property
    def person(self):
        return self._invitation["person"]["id"]

    @property
    def invitation(self):
        return self._invitation["link"].partition("=")[2]

    @cached_property
    def token(self):
        return self.server.post("/tokens", {"name": MARK})["id"]
