"""Agents whose steps do nothing, so that only Casework's own work is timed."""

from casework import Agent, Case, Job, current_step

STEPS = 5


async def nothing(number: int) -> int:
    return number


def nothing_on_a_thread(number: int) -> int:
    return number


async def buy(number: int) -> int:
    current_step().add_cost("0.001")
    return number


many = Agent("many")


@many.case
async def with_async_steps(case: Case, number: int) -> int:
    return sum([await case.step(f"Step {step}", nothing, number) for step in range(STEPS)])


@many.case
async def with_plain_steps(case: Case, number: int) -> int:
    return sum([await case.step(f"Step {step}", nothing_on_a_thread, number) for step in range(STEPS)])


@many.case
async def with_paid_steps(case: Case, number: int) -> int:
    return sum([await case.step(f"Step {step}", buy, number, estimate="0.001") for step in range(STEPS)])


@many.job
async def run_many(job: Job, launch: dict[str, int]) -> int:
    function = (
        with_paid_steps if launch.get("paid") else with_plain_steps if launch["plain"] else with_async_steps
    )
    return sum(result.value for result in await job.map(function, range(launch["cases"])))


one = Agent("one")


@one.job
async def run_one(job: Job, launch: dict[str, int]) -> int:
    return await job.step("Step", nothing_on_a_thread if launch["plain"] else nothing, launch["number"])
