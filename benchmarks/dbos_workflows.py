"""The workflows that both benchmarks of DBOS run."""

from dbos import DBOS
from workload import STEPS


@DBOS.step()
def nothing(number: int) -> int:
    return number


@DBOS.step()
async def nothing_async(number: int) -> int:
    return number


@DBOS.workflow()
def case(number: int, steps: int = STEPS) -> int:
    return sum(nothing(number) for _ in range(steps))


@DBOS.workflow()
async def case_async(number: int, steps: int = STEPS) -> int:
    return sum([await nothing_async(number) for _ in range(steps)])
