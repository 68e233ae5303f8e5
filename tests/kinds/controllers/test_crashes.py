"""`kill -9` while a controller has our calls in hand."""

import threading

from support.controllers import asking, case, stand_in, state, step
from support.waiting import eventually


def test_neither_a_start_nor_an_answer_is_sent_again(server):
    with stand_in(server.start(), "remote") as remote:
        remote.reports(case(asking()))
        answered, killed = server.launch("remote"), threading.Event()
        step_id = eventually(lambda: server.inbox(answered))[0]["step_id"]
        remote.on["answer"] = remote.on["job.start"] = lambda _: killed.wait(60) and None
        started = server.launch("remote")
        server.post(f"/steps/{step_id}/answer", {"approved": True})
        eventually(lambda: remote.sent("answer") and remote.sent("job.start")[1:])

        server.kill()
        killed.set()
        remote.on["job.sync"] = lambda it: state(
            it["job_id"], case(step("review", "completed")), status="completed"
        )
        server.start()

        for job_id in (answered, started):
            eventually(lambda job_id=job_id: server.get(f"/jobs/{job_id}")["status"] == "completed")
        assert (len(remote.sent("answer")), len(remote.sent("job.start"))) == (1, 2)
        remote.events.put(None)
