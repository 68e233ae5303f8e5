"""Agents for several runners: small jobs of empty steps, a job of one case, and steps that compute."""

from casework import Agent, Case, Job


async def nothing(number: int) -> int:
    return number


def compute(number: int) -> int:
    for _ in range(5_000_000):
        number ^= 1
    return number


spread = Agent("spread")


@spread.case
async def empty(case: Case, item: tuple[int, int]) -> int:
    number, steps = item
    return sum([await case.step(f"Step {step}", nothing, number) for step in range(steps)])


@spread.case
async def heavy(case: Case, item: tuple[int, int]) -> int:
    number, steps = item
    return sum([await case.step(f"Step {step}", compute, number) for step in range(steps)])


@spread.job
async def run(job: Job, launch: dict[str, int]) -> int:
    items = [(number, launch["steps"]) for number in range(launch["cases"])]
    return sum(result.value for result in await job.map(heavy if launch.get("heavy") else empty, items))
