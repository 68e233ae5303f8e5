import contextlib

import pytest

from casework.core.model import limits
from casework.core.model.errors import Throttled, Unidentified
from casework.features.people import service as people
from casework.features.people import sessions
from casework.features.people.throttle import Throttle


def fail(throttle, address, account):
    with contextlib.suppress(Unidentified), throttle.attempt(address, account):
        raise Unidentified


@pytest.mark.limit("FAILURES_PER_ADDRESS", "FAILURE_MINUTES")
def test_an_address_is_cut_off_whatever_accounts_it_tries_until_the_time_has_passed():
    now = [0.0]
    throttle = Throttle(lambda: now[0])
    for number in range(50):
        fail(throttle, "there", str(number))
        with throttle.attempt("here", "mine"):
            now[0] += 1

    with pytest.raises(Throttled, match="Try again in 15 minutes"):
        fail(throttle, "there", "another")
    now[0] = 901
    fail(throttle, "there", "another")


def test_attempts_that_are_still_running_count():
    throttle = Throttle()
    with contextlib.ExitStack() as running:
        for number in range(10):
            running.enter_context(throttle.attempt(str(number), "mine"))

        with pytest.raises(Throttled):
            fail(throttle, "another", "mine")


@pytest.mark.slow
async def test_a_reset_by_an_admins_link_ends_a_lock_out(lite):
    email, workspace = "locked@casework.example", lite.workspace
    invitation = await people.invite(lite.owner, people.NewPerson(email=email, role="viewer"))
    for _ in range(limits.FAILURES_PER_ACCOUNT):
        with pytest.raises(Unidentified):
            await sessions.sign_in(workspace, email, "wrong", "here")
    with pytest.raises(Throttled):
        await sessions.sign_in(workspace, email, "wrong", "here")

    await sessions.accept_invitation(workspace, invitation.link.partition("=")[2], "a new password", "here")

    assert await sessions.sign_in(workspace, email, "a new password", "here")
