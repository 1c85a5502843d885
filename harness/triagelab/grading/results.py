"""Run one implementation on the suite, and make sure that its failures are its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from triage_common.options import format_option
from triagelab.checking.check import CaseResult, PortResult, judge_run
from triagelab.checking.hints import choose_hint
from triagelab.checking.verdicts import Answer, Verdict
from triagelab.course.cases import Case
from triagelab.course.ports import Implementation, Port
from triagelab.execution.model import Limit, UnavailableError
from triagelab.execution.runner import Runner
from triagelab.grading.suite import GradingSuite
from triagelab.reporting.evidence import describe_failure


@dataclass(frozen=True)
class Failure:
    verdict: str
    evidence: Sequence[str]
    hint: str = ""


@dataclass(frozen=True)
class SubmissionResult:
    """The cases that an implementation failed, by id. `hidden` must never reach a learner."""

    environment: str
    public: Mapping[str, Failure]
    hidden: Mapping[str, Failure]


def run_suite(
    implementation: Implementation, suite: GradingSuite, runner: Runner
) -> SubmissionResult:
    """Return the failures. Raises UnavailableError if the engine, image or machine is at fault."""
    with runner.isolate_sessions() as isolated_runner:
        return _run_public_then_hidden(implementation, suite, isolated_runner)


def _run_public_then_hidden(
    implementation: Implementation, suite: GradingSuite, runner: Runner
) -> SubmissionResult:
    """Learners see their public output, so all of it is collected before a hidden input is sent."""
    public = _run_and_confirm(implementation, suite.public, suite.expected, runner)
    if not public.passed_count:
        # The mark is 0 whatever the hidden cases say, and a loop would only time out again.
        hidden = {case.id: Failure(Verdict.ABANDONED, []) for case in suite.hidden_runs}
    elif suite.hidden:
        result = _run_and_confirm(implementation, suite.hidden_runs, suite.hidden_expected, runner)
        hidden = _collect_failures(result)
    else:
        hidden = {}
    return SubmissionResult(str(public.environment), _collect_failures(public), hidden)


def verify_solution_passes(port: Port, suite: GradingSuite, runner: Runner) -> None:
    """Raise UnavailableError unless the course's own solution passes everything in this image."""
    result = run_suite(port.load_solution(), suite, runner)
    for case_id, failure in [*result.public.items(), *result.hidden.items()][:1]:
        raise UnavailableError(
            f"The course's own {port.title} port fails {case_id} ({failure.verdict}) with "
            f"{result.environment}, so a learner's failure there would prove nothing.",
            f"Repair the image or the course; `triagelab check {port.language.name}` may show how.",
        )


def _run_and_confirm(
    implementation: Implementation,
    cases: Sequence[Case],
    expected: Mapping[str, Answer],
    runner: Runner,
) -> PortResult:
    result = _run_cases(implementation, cases, expected, runner)
    if suspect := _find_load_sensitive_failure(result):
        repeated = _run_cases(implementation, [suspect.case], expected, runner)
        control = _run_cases(implementation.port.load_solution(), [suspect.case], expected, runner)
        if not _exceeded_resource_limit(repeated) or not _finished_promptly(control):
            raise UnavailableError(
                "The machine was too busy to tell whether the program keeps to the limits.",
                f"Run this again when it is idle, or with a lower {format_option('jobs')}.",
            )
    return result


def _run_cases(
    implementation: Implementation,
    cases: Sequence[Case],
    expected: Mapping[str, Answer],
    runner: Runner,
) -> PortResult:
    run = runner.run(implementation.build_program(), [case.job for case in cases])
    if run.unavailable:
        raise run.unavailable
    return judge_run(implementation.port, run, cases, expected)


def _find_load_sensitive_failure(result: PortResult) -> CaseResult | None:
    """Return the first case that a busy machine could have failed.

    Load cannot use up a program's CPU time, but it can delay it or have it killed for memory.
    """
    wall_seconds = result.port.exercise.limits.wall_seconds
    for case in result.results:
        if not (outcome := case.outcome):
            return case if result.run.build_limit else None
        timed_out = outcome.limit == Limit.TIME and outcome.seconds > wall_seconds - 1
        if timed_out or outcome.limit == Limit.MEMORY:
            return case
    return None


def _exceeded_resource_limit(result: PortResult) -> bool:
    run = result.run
    return bool(run.build_limit) or any(outcome and outcome.limit for outcome in run.outcomes)


def _finished_promptly(result: PortResult) -> bool:
    outcome, wall_seconds = result.results[0].outcome, result.port.exercise.limits.wall_seconds
    return bool(outcome and not outcome.limit and outcome.seconds < wall_seconds / 5)


def _collect_failures(result: PortResult) -> dict[str, Failure]:
    failures: dict[str, Failure] = {}
    port = result.port
    for case in result.failures:
        # A compiler's output is the same for every case, so only the first keeps it.
        is_repeat = case.verdict == Verdict.BUILD_ERROR and failures
        evidence = describe_failure(port, case.verdict, result.run, case.outcome, case.expected)
        hint = choose_hint(port.exercise, case).text if case.verdict == Verdict.WRONG_ANSWER else ""
        failures[case.case.id] = Failure(case.verdict, [] if is_repeat else evidence, hint)
    return failures
