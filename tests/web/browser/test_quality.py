"""From a workflow's editor to a comparison, and from the Quality tab to a policy."""

from playwright.sync_api import expect

from support.browser import MIRROR, press, serious_violations

SPEC = """name: NAME
steps:
  - {id: check, title: Check, uses: human.ask, with: {fields: {total: {type: integer}}, initial: {total: 1}}}
tests: [{name: asks, mocks: {check: {result: {total: 1}}}, expect: {ran: [check]}}]
"""


def test_a_draft_is_compared_and_a_policy_is_tried_before_it_is_saved(visit, shared_server, scene):
    name, server = scene.fresh_name, shared_server
    server.post(f"/workflows/named/{name}/versions", {"spec": SPEC.replace("NAME", name), "base": None})
    job_id = server.at_rest(server.launch(name, mission_id=scene.mission))["id"]
    server.post(f"/steps/{server.inbox(job_id)[0]['step_id']}/answer", {"total": 2})
    server.at_rest(job_id)
    page = visit(f"/workflows/{name}")

    page.evaluate(f"{MIRROR}.setValue({MIRROR}.getValue().replace('total: 1', 'total: 2'))")
    press(page, "Replay past cases")
    press(page, "Estimate")
    expect(page.get_by_role("status", name="Estimate")).to_contain_text("1 case, with 0 model calls")
    page.get_by_role("button", name="Start replay").dblclick()
    expect(page.locator("h1")).to_have_text("Replay of 1 case with a draft Completed")
    expect(page.get_by_role("row", name="Check.total")).to_have_text("Check.total 1 2 2", use_inner_text=True)
    assert serious_violations(page) == []

    page.get_by_role("link", name="Quality").click()
    expect(page.locator("#replays tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Set autonomy for Check").click()
    press(page, "Try it on past cases")
    expect(page.get_by_role("status", name="On past cases")).to_contain_text("answered this 1 time")
    press(page, "Save policy")
    expect(page.locator("#autonomy")).to_contain_text("1 of 1 answer corrected")
