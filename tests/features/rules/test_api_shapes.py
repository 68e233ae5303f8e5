"""Rules, budgets and costs in the shapes that programs rely on."""

import pytest

from support.models import GPT

RULE = {
    "name": "Cards for Ada",
    "when": "step.title == 'Write card' && step.args.name == 'Ada'",
    "decision": "pause",
}


def put(api, path, body):
    return api.http.put(f"/api{path}", json=body)


def test_a_rule_is_tried_saved_and_answered(api):
    mission = api.mission()
    api.at_rest(api.launch("greeter", {"names": ["Ada", "Bob"]}, mission_id=mission))

    tried = api.post(f"/missions/{mission}/rules/backtest", {"rules": [RULE]})
    saved = put(api, f"/missions/{mission}/rules", {"rules": [RULE]}).json()
    job_id = api.at_rest(api.launch("greeter", {"names": ["Ada"]}, mission_id=mission))["id"]

    [item] = api.inbox(job_id)
    assert [tried[name] for name in ("checked", "allow", "pause", "stop")] == [2, 1, 1, 0]
    assert (
        put(api, f"/missions/{mission}/rules", saved).json() == saved == api.get(f"/missions/{mission}/rules")
    )
    assert (item["kind"], item["show"], item["schema"]["required"]) == ("rule", {"name": "Ada"}, ["approved"])
    answers = [
        api.http.post(f"/api/steps/{item['step_id']}/answer", json=it)
        for it in ({"approved": "no"}, {"approved": False}, {"approved": True})
    ]
    assert [answer.status_code for answer in answers] == [422, 200, 409]
    assert api.at_rest(job_id)["counts"]["cancelled"] == 1


@pytest.mark.parametrize(
    "rules",
    [
        [RULE | {"when": "step.titel"}],
        [RULE, RULE],
        [RULE | {"decision": "ask"}],
        [RULE | {"when": "1" * 3_000}],
    ],
)
def test_bad_rules_are_refused(api, rules):
    assert put(api, f"/missions/{api.mission()}/rules", {"rules": rules}).status_code == 422


def test_a_budget_is_set_read_raised_and_removed(api):
    mission = api.mission()
    here = f"/budgets/missions/{mission}"
    assert put(api, here, {"limit": 0.05, "period": "day"}).status_code == 200
    job_id = api.at_rest(api.launch("greeter", {"names": ["Ada"]}, mission_id=mission))["id"]
    assert [item["kind"] for item in api.inbox(job_id)] == ["budget"]

    put(api, here, {"limit": 0.12, "period": "day"})
    api.at_rest(job_id)

    assert [api.get(here)[name] for name in ("limit", "period", "spent", "warning")] == [
        0.12,
        "day",
        0.1,
        True,
    ]
    assert api.http.delete(f"/api{here}").status_code == 204
    assert [api.get(here)[name] for name in ("limit", "spent")] == [None, 0.1]


@pytest.mark.parametrize(
    ("scope", "body", "status"),
    [
        ("workspace", {"limit": -1}, 422),
        ("workspace", {"limit": 1e30}, 422),
        ("workspace", {"limit": "NaN"}, 422),
        ("workspace", {"limit": 1.5, "unit": "tokens"}, 422),
        ("workspace", {"limit": 1, "period": "week"}, 422),
        ("agents/gretter", {"limit": 1}, 404),
        ("jobs/none", {"limit": 1}, 404),
        ("teams/a", {"limit": 1}, 404),
    ],
)
def test_a_bad_budget_is_refused(api, scope, body, status):
    assert put(api, f"/budgets/{scope}", body).status_code == status


def test_costs_are_grouped_and_an_unknown_one_is_null(api):
    mission = api.mission()
    known, unknown = (
        api.at_rest(api.launch("asker", {"model": it}, mission_id=mission))
        for it in (GPT, "openai:unheard-of")
    )

    rows = api.get("/costs", mission_id=mission, by=["model", "day"])["items"]

    assert (unknown["cost"], unknown["unpriced"]) == (None, 1)
    assert [(row["model"], row["cost"]) for row in rows] == [
        (GPT, known["cost"]),
        ("openai:unheard-of", None),
    ]
    assert api.person("operator").get("/api/costs").json()["items"] == []
