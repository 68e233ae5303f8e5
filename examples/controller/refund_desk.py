"""A Supervaizer controller, which knows nothing of Casework. It needs Python 3.12 and `supervaizer`.

Each order gets a letter that a person reviews, and then a refund that passes a rule checkpoint. Start it
with the settings that the console prints. It keeps its jobs in memory, and pays nobody.
"""

import asyncio
import os

from supervaizer import Account, Agent, Case, Parameter, ParametersSetup, Server, build_v2_agent_registration
from supervaizer.protocol.a2a.events import A2A_EFFECT_EVENT, publish_v2_event
from supervaizer.rule_controls import RuleCheckpointBlocked, RuleCheckpointGate

SLUG = "refund-desk"
ORDER = [
    {"id": "customer", "label": "Customer", "required": True},
    {"id": "amount", "label": "Amount", "type": "number", "required": True},
]
CHART = {
    "mark": "bar",
    "encoding": {
        "x": {"field": "customer", "type": "nominal"},
        "y": {"field": "amount", "type": "quantitative"},
    },
}

registration = build_v2_agent_registration(
    agent_slug=SLUG,
    display_name="Refund Desk",
    a2ui_catalog_version="refund-desk.1",
    surfaces=["job.start", "job.configurator", "case.step.awaiting", "orders.import"],
    actions=["job.stop", "job.configure", {"id": "artifact.get", "mutating": False}],
    job_policy={"sync": {}, "setup": {}},
    rule_checkpoints={"phases": ["before", "after"], "secret_refs": ["context.card"]},
    case_lanes=[{"id": "work", "label": "Refunds"}],
    artifact_types=[{"type": "receipt", "label": "Receipt"}],
    resources=[
        {
            "id": "orders",
            "label": "Orders",
            "operations": ["list", "create", "update", "delete", "import"],
            "fields": ORDER,
            "mounted_views": [{"view": "import", "surface": "orders.import"}],
        }
    ],
    datasets=[{"id": "paid", "label": "Paid"}],
    dashboards=[
        {
            "id": "refunds",
            "label": "Refunds",
            "widgets": [
                {
                    "id": "paid",
                    "title": "Paid",
                    "data": {"datasetId": "paid"},
                    "visualization": {"type": "vega-lite", "spec": CHART},
                }
            ],
        }
    ],
)
signature = Parameter(name="SIGNATURE", description="Under each letter", is_environment=True)
agent = Agent(
    name="Refund Desk",
    description="Writes to customers, and refunds their orders.",
    parameters_setup=ParametersSetup.from_list([signature]),
    supervaizer_v2_registration=registration,
)
account = Account(
    workspace_id=os.environ["SUPERVAIZE_WORKSPACE_ID"],
    api_key=os.environ["SUPERVAIZE_API_KEY"],
    api_url=os.environ["SUPERVAIZE_API_URL"],
)
server = Server(agents=[agent], supervisor_account=account, host="127.0.0.1", admin_interface=False)

orders = {
    "1": {"id": "1", "customer": "Ada", "amount": 40},
    "2": {"id": "2", "customer": "Grace", "amount": 250},
}
jobs, paid = {}, []


class Refunds:
    def __init__(self, request):
        self.id, self.mission_id, self.note = request.job_id, request.mission_id, ""
        self.gate = RuleCheckpointGate.from_job_start(account, request)
        self.cases, self.answers, self.letters = {}, {}, {}
        self.status, self.task = "active", asyncio.create_task(self.run(request.input["orders"]))

    def reply(self):
        job = {"id": self.id, "agent_slug": SLUG, "mission_id": self.mission_id, "status": self.status}
        state = {"job": job | {"source": {"type": "fresh_start"}}, "cases": list(self.cases.values())}
        return {"status": "ok", "job_state": state}

    def announce(self):
        publish_v2_event(
            server, A2A_EFFECT_EVENT, {"effects": [{"type": "job.progressed", "job_id": self.id}]}
        )

    async def run(self, order_ids):
        await asyncio.gather(*(self.refund(orders[it]) for it in order_ids))
        self.status = "completed"
        self.announce()

    async def refund(self, order):
        case_id, title = f"order-{order['id']}", f"Refund for {order['customer']}"
        asking = {"reason": "review", "surface": "case.step.awaiting", "action": "step.awaiting.submit"}
        review = {"id": "review", "title": "Review the letter", "activity": "operation", "cost": 0.02}
        review |= {"status": "awaiting", "awaiting": asking}
        self.cases[case_id] = case = {"id": case_id, "title": title, "status": "awaiting", "steps": [review]}
        self.letters[case_id] = (
            f"Dear {order['customer']},\n\nwe owe you ${order['amount']}.\n\n{signature.value or ''}"
        )
        self.answers[case_id] = asyncio.get_running_loop().create_future()
        self.announce()
        answer = await self.answers[case_id]
        self.letters[case_id], review["status"], case["status"] = answer["letter"], "completed", "active"
        try:
            if answer["approved"]:
                await self.pay(case, order)
            case["status"] = "completed"
        except RuleCheckpointBlocked:
            case["status"] = "cancelled"
        self.announce()

    async def pay(self, case, order):
        step = {"id": "pay", "title": "Pay", "activity": "operation", "status": "active"}
        case["steps"].append(step)

        async def transfer():
            paid.append(order)

        guarded = Case(
            id=case["id"],
            job_id=self.id,
            name=case["title"],
            account=account,
            description="",
            status="in_progress",
        )
        await guarded.run_guarded_step(
            gate=self.gate,
            step_id="pay",
            occurrence_id=f"{case['id']}-pay",
            before_context={
                "title": "Pay",
                "effect": "refund",
                "amount": order["amount"],
                "card": "4242 4242",
            },
            effect=transfer,
            after_context=lambda _: {"paid": True},
        )
        step |= {"status": "completed", "cost": 0.1, "outputs": [{"id": "receipt", "type": "receipt"}]}


def ok(kind, **effect):
    return {"status": "ok", "effects": [{"type": kind, **effect}]}


def surface(name):
    def register(describe):
        server.register_v2_surface(name, lambda request: {"surface": name, "document": describe(request)})

    return register


@surface("job.start")
def start_form(request):
    choices = {"type": "resource", "resource": "orders", "label_field": "customer"}
    field = {"id": "orders", "label": "Orders", "type": "array", "required": True, "options_source": choices}
    return {"type": "Form", "fields": [field], "submit": {"action": "job.start"}}


@surface("job.configurator")
def configurator(request):
    note = jobs[request.job_id].note if request.job_id in jobs else ""
    field = {"id": "note", "label": "Note on each receipt", "default": note}
    save = {"action_id": "job.configure", "target_scope": "job", "payload_source": "component"}
    form = {"type": "Form", "id": "note", "data": {"fields": [field]}, "bindings": {"save": save}}
    return {
        "type": "Configurator",
        "id": "refunds",
        "schema_version": "1",
        "title": "Refunds",
        "revision": note,  # Anything will do that changes when the configuration does.
        "sections": [{"id": "receipts", "label": "Receipts", "policy": "editable", "component": form}],
    }


@surface("case.step.awaiting")
def review_form(request):
    return {
        "type": "DocumentReview",
        "document": {
            "title": "Letter",
            "field": "letter",
            "value": jobs[request.job_id].letters[request.case_id],
        },
        "fields": [
            {"id": "letter", "label": "Letter", "type": "text", "required": True},
            {"id": "approved", "label": "Approved", "type": "boolean", "required": True},
        ],
    }


@surface("orders.import")
def import_form(request):
    fields = [{"id": "shop", "label": "Shop", "required": True}]
    return {
        "type": "ResourceImport",
        "fields": fields,
        "columns": ORDER,
        "submit": {"action": "resource.orders.import"},
    }


@server.v2_action("job.start.preview")
def preview(request):
    total = sum(orders[it]["amount"] for it in request.input["orders"])
    return ok("job.start.previewed", message=f"This would refund ${total} in {request.mission.name}")


@server.v2_action("job.start")
async def start(request):
    jobs[request.job_id] = Refunds(request)
    return jobs[request.job_id].reply()


@server.v2_action("job.sync")
def sync(request):
    return jobs[request.job_id].reply()


@server.v2_action("job.stop")
def stop(request):
    (job := jobs[request.job_id]).task.cancel()
    job.status = "cancelled"
    return job.reply()


@server.v2_action("job.configure")
def configure(request):
    job = jobs[request.job_id]
    if request.input.get("revision") != job.note:
        return {"status": "error", "effects": [{"type": "configurator.conflict"}]}
    job.note = request.input["value"].get("note", "")
    return ok("job.configured", message="The note is saved")


@server.v2_action("step.awaiting.submit")
def submit(request):
    jobs[request.job_id].answers[request.case_id].set_result(request.input)
    return ok("step.awaiting.submitted")


@server.v2_action("artifact.get")
def artifact(request):
    job = jobs[request.job_id]
    text = f"{job.letters[request.case_id]}\n\n**Paid.** {job.note}"
    return ok("artifact.loaded", data={"content": text, "media_type": "text/markdown"})


@server.v2_action("dataset.paid.query")
def paid_rows(request):
    return ok("dataset.queried", rows=paid)


@server.v2_action("resource.orders.list")
def list_orders(request):
    return ok("resource.listed", items=list(orders.values()))


@server.v2_action("resource.orders.create")
@server.v2_action("resource.orders.update")
def save_order(request):
    return ok("resource.saved", item=keep(request.input))


@server.v2_action("resource.orders.delete")
def delete_order(request):
    return ok("resource.deleted", item=orders.pop(request.input["id"]))


@server.v2_action("resource.orders.import")
def import_orders(request):
    kept = [keep(row) for row in request.input["records"]]
    return ok("resource.imported", message=f"{len(kept)} orders from {request.input['shop']}")


def keep(order):
    order = {"id": str(max(map(int, orders), default=0) + 1)} | order
    orders[order["id"]] = order
    return order


if __name__ == "__main__":
    server.launch(log_level="WARNING")
