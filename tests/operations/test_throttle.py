import contextlib

import pytest

from casework.governance.throttle import Throttle
from casework.model.errors import Throttled, Unidentified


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
