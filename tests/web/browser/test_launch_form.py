import pytest
from playwright.sync_api import expect


@pytest.fixture
def form(visit, shared_server):
    page = visit(f"/missions/{shared_server.post('/missions', {'name': 'Forms'})['id']}/launch/echo")
    page.get_by_label("Customer").fill("Zoë & Co")
    page.get_by_label("No", exact=True).check()
    page.get_by_label("Street").fill("1 High St")
    return page


def start(form, server):
    form.get_by_role("button", name="Start job").dblclick()
    form.wait_for_url("**/jobs/*")
    job = server.at_rest(form.url.rpartition("/")[2])
    assert len(server.get("/jobs", mission_id=job["mission_id"])["items"]) == 1
    return job["result"]


def test_every_kind_of_field_reaches_the_agent_as_typed(form, shared_server):
    form.get_by_label("Copies").fill("3")
    form.get_by_label("Due").fill("2027-01-31")
    form.get_by_label("Large").check()
    form.get_by_label("Insurance").check()
    form.get_by_label("Tags").fill("a, b\n\n007")
    form.get_by_label("Zip").fill("01234")
    form.get_by_label("Lines").fill("SKU\tPrice\n0042\t1.10\n")

    assert start(form, shared_server) == {
        "customer": "Zoë & Co",
        "copies": 3,
        "urgent": False,
        "due": "2027-01-31",
        "size": "large",
        "extras": ["insurance"],
        "tags": ["a, b", "007"],
        "address": {"street": "1 High St", "zip": "01234"},
        "lines": [{"sku": "0042", "price": "1.10"}],
    }


def test_faults_stand_beside_their_fields_and_nothing_typed_is_lost(form, shared_server):
    form.get_by_label("Customer").fill("TBD")
    form.get_by_label("Copies").fill("0")
    form.get_by_label("Street").fill("")
    form.get_by_label("Tags").fill("kept")
    form.get_by_role("button", name="Start job").click()

    faults = {"Customer": "name the real customer", "Copies": "or equal to 1", "Street": "This is required."}
    for label, fault in faults.items():
        expect(form.get_by_label(label).locator("..").get_by_role("alert")).to_contain_text(fault)
    for label, text in (("Customer", "Ada"), ("Copies", "1"), ("Street", "There")):
        form.get_by_label(label).fill(text)
    assert start(form, shared_server).items() >= {"tags": ["kept"], "urgent": False}.items()


def test_a_faulty_upload_names_its_line(form):
    table = {"name": "lines.csv", "mimeType": "text/csv", "buffer": b"sku,price\nA,1\nB,free\n"}
    form.locator('[name="file.lines"]').set_input_files(table)
    form.get_by_role("button", name="Start job").click()

    expect(form.get_by_role("alert")).to_contain_text("line 3, price: 'free' is not a number")
