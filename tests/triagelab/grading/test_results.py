"""A failure that the machine's load could have caused is confirmed before it costs marks."""

from contextlib import nullcontext

import pytest

from tiny_course import create_tiny_course
from triagelab.course.exercises import load_exercise
from triagelab.course.ports import load_reference_port
from triagelab.execution.model import Limit, Outcome, UnavailableError
from triagelab.execution.runner import Run
from triagelab.grading.results import run_suite
from triagelab.grading.suite import build_grading_suite

WAITED, PROMPT = Outcome("", "", 124, 15, Limit.TIME), Outcome("", "", 0, 0.1)
KILLED, SLOW = Outcome("", "", 137, 0.1, Limit.MEMORY), Outcome("", "", 0, 9)
LOOPED = Outcome("", "", 152, 2, Limit.TIME)


class ScriptedRunner:
    """Gives every job of each run the next of `outcomes`."""

    def __init__(self, outcomes):
        self.outcomes = [*outcomes]

    def isolate_sessions(self):
        return nullcontext(self)

    def run(self, _program, jobs):
        return Run(None, [self.outcomes.pop(0)] * len(jobs))


@pytest.mark.parametrize(
    ("outcomes", "expected_verdict"),
    [
        ([LOOPED], "timeout"),
        ([WAITED, WAITED, PROMPT], "timeout"),
        ([KILLED, KILLED, PROMPT], "memory limit"),
        ([WAITED, PROMPT, PROMPT], None),
        ([WAITED, WAITED, SLOW], None),
        ([KILLED, KILLED, KILLED], None),
    ],
)
def test_limit_failure_must_recur_while_the_solution_is_prompt(
    tmp_path, outcomes, expected_verdict
):
    exercise, runner = load_exercise(create_tiny_course(tmp_path)), ScriptedRunner(outcomes)
    arguments = load_reference_port(exercise).with_source(""), build_grading_suite(exercise, "seed")
    if expected_verdict:
        assert run_suite(*arguments, runner).public["easy/empty"].verdict == expected_verdict
    else:
        with pytest.raises(UnavailableError, match="too busy"):
            run_suite(*arguments, runner)
    assert not runner.outcomes
