"""A controller on the real `supervaizer` package that uses each kind of document in the contract.

The shapes are those of the Supervaizer documentation. The package passes on the keys that it does not know.
"""

from collections import defaultdict
from functools import partial

from supervaizer import Agent, Server
from supervaizer.contracts import build_v2_agent_registration

NAME = {"id": "name", "label": "Name", "required": True}
COUNT = {"id": "count", "label": "Count", "type": "integer", "default": 2, "validation": {"min": 1, "max": 9}}
APPROVED = {"id": "approved", "label": "Approved", "type": "boolean", "required": True}
ESTIMATE = {"status": "estimated", "unit": "USD", "min": 0.1, "max": 0.9, "basis": "Ten cents for each"}
SURFACES = ["job.configurator", "job.analytics", "mission.analytics", "job.rename", "people.edit"]

registration = build_v2_agent_registration(
    agent_slug="welcomer",
    display_name="Welcomer",
    a2ui_catalog_version="welcomer.1",
    surfaces=SURFACES,
    actions=[
        *("job.configure", "job.send", "job.rename", "job.tidy", "guests.add", "guests.drop"),
        {"id": "count.suggest", "kind": "help", "mutating": False, "target_field": "count"},
        {"id": "job.test", "dry_run": True, "mutating": False, "label": "Test run"},
    ],
    job_policy={
        "sync": {},
        "setup": {"plan": {"steps": [{"id": "size", "fields": [COUNT]}], "cost_estimate": ESTIMATE}},
    },
    resources=[
        {
            "id": "people",
            "label": "People",
            "operations": ["list", "update", "import"],
            "fields": [NAME],
            "mounted_views": [{"view": "edit", "surface": "people.edit"}],
        }
    ],
    datasets=[{"id": "greetings", "label": "Greetings"}],
    workspace_binding={"modes": ["bind_existing", "create_and_bind"], "create": {"fields": [NAME]}},
)
server = Server(agents=[Agent(name="Welcomer", version="1", supervaizer_v2_registration=registration)])
action = partial(server.v2_action, agent_slug="welcomer")
jobs = defaultdict(lambda: {"state": None, "greeting": "Hello", "signature": "", "revision": 0})
people = {"1": {"id": "1", "name": "Ada", "motto": "Count on"}}


def ok(type, job=None, **effect):
    return {"status": "ok", "effects": [{"type": type, **effect}], "job_state": job and job["state"]}


def bound(action, **more):
    return {"action_id": action, "target_scope": "job", "payload_source": "component", **more}


def section(name, type, data, policy="editable", **bindings):
    component = {"type": type, "id": name, "data": data, "bindings": bindings}
    return {"id": name, "label": name.title(), "policy": policy, "component": component}


def configurator(request):
    job = jobs[request.job_id]
    fields = [{"id": name, "label": name.title(), "default": job[name]} for name in ("greeting", "signature")]
    guests = {
        "resource_id": "people",
        "columns": [NAME],
        "create_fields": [NAME],
        "labels": {"create": "Invite"},
    }
    links = {
        "columns": [{"id": "link", "label": "Link"}],
        "rows": [{"link": {"href": "https://a.example/join"}}],
    }
    asked = {"title": "Send now?", "message": "It cannot be undone."}
    return {
        "type": "Configurator",
        "revision": str(job["revision"]),
        "sections": [
            section("wording", "Form", {"fields": fields}, save=bound("job.configure")),
            section(
                "guests", "ResourceList", guests, create=bound("guests.add"), delete=bound("guests.drop")
            ),
            section("locked", "Form", {"fields": []}, "read_only", save=bound("job.configure")),
            section("secret", "Form", {"fields": []}, "hidden"),
            *[section("links", "Table", links)] * ("2" in request.input["supported_schema_versions"]),
        ],
        "readiness": [
            {"id": "signed", "label": "It is signed", "status": "ok" if job["signature"] else "blocked"}
        ],
        "primary_action": {
            "label": "Send",
            "status": "enabled",
            "binding": bound("job.send", confirmation=asked),
        },
    }


def dashboard(request):
    metrics = [
        {"id": "cases", "label": "Cases", "reducer": "row_count"},
        {"id": "done", "reducer": "ratio", "numerator_field": "done", "denominator_field": "one"},
        {"id": "kinds", "reducer": "distinct_count", "field": "status"},
    ]
    options = [{"label": it.title(), "value": it} for it in ("all", "awaiting")]
    return {
        "type": "Dashboard",
        "datasets": [{"id": "greetings", "input": {"job": request.job_id}, "metrics": metrics}],
        "controls": [
            {"id": "status", "label": "Status", "type": "segmented", "default": "all", "options": options}
        ],
    }


def editor(request):
    row = people[request.input["id"]]
    return {"type": "Form", "fields": [NAME, {"id": "motto", "label": "Motto", "default": row.get("motto")}]}


def renaming(request):
    return {"type": "Form", "fields": [NAME], "submit": {"action": "job.rename"}}


for name, draw in zip(SURFACES, (configurator, dashboard, dashboard, renaming, editor), strict=True):
    server.register_v2_surface(
        name, lambda it, draw=draw: {"surface": it.surface, "document": draw(it)}, agent_slug="welcomer"
    )


@action("job.start")
def start(request):
    asking = {"reason": "review", "surface": "none", "action": "step.awaiting.submit", "fields": [APPROVED]}
    step = {
        "id": "review",
        "activity": "operation",
        "status": "awaiting",
        "awaiting": asking | {"reopenable": True},
    }
    cases = [{"id": str(n), "status": "completed"} for n in range(request.input["count"])]
    about = {
        "id": request.job_id,
        "agent_slug": "welcomer",
        "mission_id": request.mission_id,
        "status": "awaiting",
    }
    state = {
        "job": about | {"source": {"type": "fresh_start"}},
        "cases": [*cases, {"id": "last", "title": "Last", "status": "awaiting", "steps": [step]}],
    }
    (job := jobs[request.job_id])["state"] = state
    return ok("job.started", job)


@action("step.awaiting.submit")
def submit(request):
    job = jobs[request.job_id]
    job["state"]["job"]["status"] = "completed"
    job["state"]["cases"][-1] |= {
        "status": "completed",
        "metadata": request.input | {"step": request.step_id},
    }
    job["state"]["cases"][-1]["steps"][0] |= {"status": "completed", "awaiting": None}
    return ok("step.awaiting.submitted", job)


def configure(request):
    job, given = jobs[request.job_id], request.input
    if given["revision"] != str(job["revision"]) or given.get("value", {}).get("greeting") == "Raced":
        return {"status": "error", "effects": [{"type": "configurator.conflict", "message": "Load it again"}]}
    job |= given.get("value", {}) | {"revision": job["revision"] + 1}
    if request.action == "guests.add":
        people[given["name"]] = {"id": given["name"], "name": given["name"]}
    elif request.action == "guests.drop":
        del people[given["id"]]
    return ok("job.configured", message=f"{job['greeting']} from {job['signature']}")


@action("dataset.greetings.query")
def greetings(request):
    rows = [
        {"status": it["status"], "done": int(it["status"] == "completed"), "one": 1}
        for job_id, job in jobs.items()
        for it in job["state"]["cases"]
        if request.input["job"] in (None, job_id) and request.input["status"] in ("all", it["status"])
    ]
    return ok("dataset.queried", dataset="greetings", rows=rows)


@action("resource.people.import")
def take_in(request):
    people.update({it["name"]: it | {"id": it["name"]} for it in request.input["records"]})
    return ok("resource.imported", count=len(request.input["records"]))


@action("resource.people.update")
def update(request):
    people[request.input["id"]] = request.input
    return ok("resource.updated", item=request.input)


for name, answer in {
    **dict.fromkeys(("job.configure", "job.send", "guests.add", "guests.drop"), configure),
    "job.sync": lambda it: ok("job.synced", jobs[it.job_id]),
    "job.rename": lambda it: ok("job.renamed", message=it.input["name"]),
    "job.test": lambda it: (
        ok("job.tested", message=f"{it.input['count']} would go") | {"dry_run": {"cost_incurred": ESTIMATE}}
    ),
    "count.suggest": lambda it: (
        ok("draft.proposed")
        | {
            "draft": {
                "field": it.input["field"],
                "value": 7,
                "suggestions": [{"message": "One for each day"}],
            }
        }
    ),
    "resource.people.list": lambda it: ok(
        "resource.listed", items=[{"id": k, "name": v["name"]} for k, v in people.items()]
    ),
    "workspace_binding.options": lambda it: ok(
        "options", items=[{"agent_workspace_ref": "w1", "display_name": "Paris"}]
    ),
    "workspace_binding.create": lambda it: ok("created", agent_workspace_ref=f"new-{it.input['name']}"),
}.items():
    server.register_v2_action(name, answer, agent_slug="welcomer")

if __name__ == "__main__":
    server.launch(log_level="WARNING")
