"""`logging` and `breakpoint()` in an agent's code."""

import json
import logging

from pydantic import BaseModel, SecretStr

from casework import current_step
from casework.features.settings import service as settings
from support.world import over

STOPPING = """
import logging, time
from pydantic import BaseModel, SecretStr
from casework import Agent, current_step

class Keys(BaseModel):
    key: SecretStr = SecretStr("very-secret")

agent = Agent("stopping", settings=Keys)

def plain(number):
    logging.warning("Using %s", current_step().settings.key.get_secret_value())
    breakpoint()
    return number

async def on_the_loop(number):
    breakpoint()
    return number

@agent.job
async def run(job):
    return await job.step("Plain", plain, 20, timeout=1) + await job.step("Async", on_the_loop, 21, timeout=1)
"""


class Keys(BaseModel):
    key: SecretStr


async def test_what_a_step_logs_is_in_its_own_log_without_secrets(lite):
    def call(item):
        log = logging.getLogger("agents.caller")
        log.debug("Left out")
        log.info("Calling %s with %s", item, current_step().settings.key.get_secret_value())
        try:
            raise KeyError("very-secret")
        except KeyError:
            log.exception("No luck")

    async def work(case, item):
        logging.warning("Outside any step")
        await case.step("Call", call, item)

    agent = over(["a", "b"], work, agent_options={"settings": Keys})
    lite.harness.deploy([agent])
    await settings.change(lite.owner, "subject", None, {"key": "very-secret"})
    await lite.run(agent)

    calling, failing = (it.text for it in (await lite.steps(1))[0].logs)
    assert calling == "Calling b with [secret]"
    assert failing.startswith("ERROR: No luck\nTraceback")
    assert failing.endswith("KeyError: '[secret]'")


def test_a_breakpoint_stops_in_the_step_and_no_timeout_counts_the_stop(server):
    typed = "p number * 100\n!time.sleep(1.5)\nc\np number * 100\n!time.sleep(2.6)\nc\n"

    done = server.write("stopping", STOPPING).command("run", "stopping", "--json", input=typed)

    assert json.loads(done.stdout)["result"] == 41, done.stderr
    assert all(it in done.stderr for it in ("(Pdb) 2000", "(Pdb) 2100", "Using [secret]")), done.stderr
    assert not any(it in done.stderr for it in ("very-secret", "blocked"))
