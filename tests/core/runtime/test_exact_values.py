"""A recorded value comes back equal, in the first pass and in later ones, or its step says that it cannot."""

import enum
import math
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, SecretStr, field_validator

from casework import Agent, current_step
from casework.core.ledger.queries.replay import steps_of
from casework.core.runtime.values.codec import Codec
from support.world import Review, single

BERLIN = ZoneInfo("Europe/Berlin")


class Approved(BaseModel):
    note: str


class Rejected(BaseModel):
    note: str


class Payment(BaseModel):
    amount: int


class Card(Payment):
    last4: str


class Price(BaseModel):
    cents: int

    @field_validator("cents")
    @classmethod
    def from_dollars(cls, dollars):
        return dollars * 100


class Limit(BaseModel):
    most: float | None


class Colour(enum.Enum):
    RED = "red"


@dataclass
class Visit:
    at: datetime


VALUES = [
    (Approved | Rejected, Rejected(note="no")),
    (list[Approved | Rejected], [Approved(note="a"), Rejected(note="b")]),
    (Payment, Card(amount=1, last4="4242")),
    (Price, Price(cents=5)),
    (Limit, Limit(most=math.inf)),
    (datetime, datetime(2027, 3, 27, 9, tzinfo=BERLIN)),
    (Visit, Visit(datetime(2027, 10, 31, 2, 30, fold=1, tzinfo=BERLIN))),
    (str | Decimal, Decimal("5.50")),
    (str | date, date(2027, 1, 2)),
    (str | Colour, Colour.RED),
    (dict[int | str, int], {1: 1, "1": 2}),
    (list[int] | tuple[int, ...], (1, 2)),
]


@pytest.mark.parametrize(("annotation", "value"), VALUES, ids=repr)
async def test_a_steps_result_an_item_and_a_cases_result_come_back_as_they_were(world, annotation, value):
    seen, agent = [], Agent("subject")

    def make() -> annotation:
        return value

    @agent.case
    async def work(case, item: annotation) -> annotation:
        seen.extend([item, await case.step("Make", make)])
        await case.ask("Go on?", Review)
        return item

    @agent.job
    async def run(job):
        seen.append((await job.map(work, [value]))[0].value)

    await world.run(agent)
    job = await world.answer()

    assert (list(map(repr, seen)), job.warnings) == ([repr(value)] * 5, [])


def test_a_day_after_a_recorded_time_is_still_nine_in_its_zone():
    codec = Codec(datetime)
    stored = codec.store("It", datetime(2027, 3, 27, 9, tzinfo=BERLIN))

    assert (codec.load("It", stored.json, stored.exact) + timedelta(days=1)).astimezone(BERLIN).hour == 9


SCALARS = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(), st.text(), st.dates(), st.decimals(allow_nan=False),
    st.datetimes(timezones=st.sampled_from([None, BERLIN])), st.uuids(), st.builds(Rejected, note=st.text()),
)  # fmt: skip


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(SCALARS, max_size=4))
@pytest.mark.slow
def test_any_member_of_a_wide_union_comes_back_as_itself(values):
    codec = WIDE
    stored = codec.store("It", values)

    assert repr(codec.load("It", stored.json, stored.exact)) == repr(values)


WIDE = Codec(list[bool | int | float | str | date | Decimal | datetime | UUID | Approved | Rejected | None])


async def test_a_result_without_an_annotation_stays_plain_json_and_gets_a_warning(lite):
    async def work(case, item):
        return await case.step("Add up", lambda: Decimal("5.50"))

    job = await lite.run(single(work))

    assert job.result == ["5.50"]
    assert "The result of 'Add up' comes back as plain JSON" in job.warnings[0].text


class Declined(Exception):
    def __init__(self, **details):
        super().__init__("declined")
        vars(self).update(details)


async def test_a_failure_keeps_the_types_of_its_attributes(world):
    details, seen = (
        {"amount": Decimal("5.50"), "on": date(2027, 1, 2), "colour": Colour.RED, "pair": (1, 2)},
        [],
    )

    def pay():
        raise Declined(**details)

    async def work(case, item):
        try:
            await case.step("Pay", pay)
        except Declined as error:
            seen.append(vars(error))
        await case.ask("Go on?", Review)

    await world.run(single(work))
    await world.answer()

    assert seen == [details] * 2


class Token(BaseModel):
    value: SecretStr


async def test_a_secret_in_a_result_is_encrypted_and_masked_from_then_on(world):
    seen = []

    def fetch() -> Token:
        return Token(value="tok-1234567890")

    def use(token: Token) -> None:
        current_step().log(f"Using {token.value.get_secret_value()}")

    async def work(case, item):
        token = await case.step("Fetch", fetch)
        seen.append(token.value.get_secret_value())
        await case.ask("Go on?", Review)
        await case.step("Use", use, token)

    await world.run(single(work))
    await world.answer()

    [case] = await world.cases()
    stored = repr(await world.ledger.read(steps_of, case.id)) + case.model_dump_json()
    assert seen == ["tok-1234567890"] * 2
    assert "tok-1234567890" not in stored
    assert b"tok-1234567890".hex() not in stored
    assert case.steps[2].logs[0].text == "Using [secret]"


class Rate(BaseModel):
    code: str
    value: float


async def test_a_row_with_nan_is_refused_and_breaks_no_other_job(lite):
    agent = Agent("subject")
    rates = agent.resource("rates", Rate, key="code")

    @agent.job
    async def run(job, launch: dict[str, str]):
        await job.step("Put", rates.put, Rate(code=launch["value"], value=float(launch["value"])))
        return len(await job.step("List", rates.all))

    assert "value: It must be a finite number" in (await lite.run(agent, {"value": "nan"})).error
    assert (await lite.run(agent, {"value": "1.5"})).result == 1
