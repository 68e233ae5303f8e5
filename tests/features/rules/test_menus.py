"""The rule editor's menus show every condition that they write, and none that says something else."""

import contextlib
import itertools

import pytest

from casework.core.model.errors import Invalid
from casework.features.rules import menus


def test_what_the_menus_write_is_read_back():
    values = ["100", "-0.5", "yes", 'a "b" && c\\']
    written = set()
    for steps, subject, test, value in itertools.product(menus.STEPS, menus.SUBJECTS, menus.TESTS, values):
        field = "order.total" if subject in ("step.args", "step.result", "case.metadata") else ""
        chosen = dict(
            zip(
                menus.MENUS,
                (steps, steps and "x && 'y", subject, field, test, subject and value),
                strict=True,
            )
        )
        with contextlib.suppress(Invalid):
            written.add(menus.written(chosen.get))

    assert len(written) > 300
    assert [it for it in written - {""} if menus.written(menus.menus_for(it).get) != it] == []


@pytest.mark.parametrize(
    "when",
    [
        "true",
        "step.args.a > 1 && step.args.b > 2",
        "step.args.a > 1 || step.effect == 'x'",
        "step.effect == 'x' && has(step.args.other) && step.args.a > 1",
        'step.args.a in [1, "2"]',
        "step.args.a <= 1",
        "job.title == 'x'",
    ],
)
def test_other_conditions_are_not_shown(when):
    assert menus.menus_for(when) is None
