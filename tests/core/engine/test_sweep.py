"""The sweep that makes up for whatever Restate was not told."""

from casework.core.engine.client import EngineError
from casework.core.engine.dispatcher import Dispatcher
from support.world import single


async def test_one_send_that_fails_does_not_keep_the_other_timers_from_being_set(lite):
    tried = []

    class Refusing:
        async def send_job_loop(self, service, name, key, delay_ms):
            tried.append(name.partition(":")[0])
            raise EngineError("Not now.")

    async def work(case, item):
        await case.sleep("Soon", 15)

    job_ids = [(await lite.run(single(work))).id for _ in range(3)]

    await Dispatcher(lite.harness.runner, Refusing(), "shifts", is_alone=True)._sweep()

    assert sorted(tried) == job_ids
