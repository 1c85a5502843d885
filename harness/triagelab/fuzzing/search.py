"""Run generated jobs in batches until a port disagrees with the reference or the budget ends."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

from triagelab.checking.expected import require_answers
from triagelab.checking.verdicts import Answer, Verdict, get_answer, judge_outcome
from triagelab.course.ports import Implementation, load_reference_port
from triagelab.execution.model import Job, Outcome
from triagelab.execution.runner import Batch, Environment, Run, Runner
from triagelab.fuzzing.shrink import shrink_job
from triagelab.generation.loading import generate_fuzz_jobs

SHRINK_TIMEOUT_SECONDS = 30
_MIN_BATCH_SIZE, _MAX_BATCH_SIZE = 50, 1000
_MIN_SPLIT_SIZE = 200


@dataclass(frozen=True)
class FuzzResult:
    """One implementation on one job."""

    implementation: Implementation
    job: Job
    run: Run
    outcome: Outcome | None
    expected: Answer

    @property
    def verdict(self) -> Verdict:
        tolerance = self.implementation.port.exercise.manifest.tolerance
        return judge_outcome(self.run, self.outcome, self.expected, tolerance)


@dataclass(frozen=True)
class FuzzReport:
    """`agreed_count` counts the jobs on which every implementation matched the reference."""

    seed: int
    agreed_count: int
    seconds: float
    environments: dict[str, Environment | None]
    disagreement: FuzzResult | None


def fuzz_implementations(
    implementations: Sequence[Implementation],
    runner: Runner,
    *,
    seed: int,
    seconds: float,
    max_job_count: int | None = None,
    on_batch: Callable[[int], None] = lambda agreed_count: None,
) -> FuzzReport:
    """Search for a disagreement with the reference, and shrink the first one found.

    Args:
        implementations: Of one exercise.
        runner: Runs them and the reference.
        seed: Determines the sequence of jobs.
        seconds: The approximate search time. Shrinking takes up to SHRINK_TIMEOUT_SECONDS more.
        max_job_count: Stop after this many jobs.
        on_batch: Called after each batch with the number of jobs that agreed so far.
    """
    exercise = implementations[0].port.exercise
    reference = load_reference_port(exercise).load_solution()
    for each in (reference, *implementations):  # A first download is not part of the budget.
        runner.prepare(
            each.port.language.manifest.toolchain, partial(runner.on_progress, each.port.id)
        )
    start_time = time.monotonic()
    agreed_count, batch_size, failure = 0, _MIN_BATCH_SIZE, None
    environments: dict[str, Environment | None] = {}
    with runner.reuse_sessions():
        with closing(generate_fuzz_jobs(exercise, seed)) as all_jobs:
            jobs = islice(all_jobs, max_job_count)
            while not failure and batch_size > 0 and (batch := list(islice(jobs, batch_size))):
                for results in _run_in_halves(reference, implementations, batch, runner):
                    for result in results:
                        environments[result.implementation.port.language.name] = (
                            result.run.environment
                        )
                    failures = (_confirm_failure(result, reference, runner) for result in results)
                    if failure := next(filter(None, failures), None):
                        break
                    agreed_count += 1
                on_batch(agreed_count)
                elapsed = time.monotonic() - start_time
                affordable_count = int((seconds - elapsed) * agreed_count / elapsed)
                batch_size = min(4 * batch_size, _MAX_BATCH_SIZE, affordable_count)
        if failure and failure.outcome:
            failure = _shrink_failure(failure, reference, runner)
    elapsed = round(time.monotonic() - start_time, 1)
    return FuzzReport(seed, agreed_count, elapsed, environments, failure)


def _run_in_halves(
    reference: Implementation,
    implementations: Sequence[Implementation],
    jobs: Sequence[Job],
    runner: Runner,
) -> list[list[FuzzResult]]:
    """Run two halves of `jobs` at once, so that the slowest language ends on two cores, not one."""
    middle = len(jobs) // 2
    parts = [jobs] if len(jobs) < _MIN_SPLIT_SIZE else [jobs[:middle], jobs[middle:]]
    run_part = partial(_run_batch, reference, implementations, runner=runner, use_workers=True)
    return [*chain.from_iterable(runner.map_in_parallel(run_part, parts, len(parts)))]


def _run_batch(
    reference: Implementation,
    implementations: Sequence[Implementation],
    jobs: Sequence[Job],
    runner: Runner,
    *,
    use_workers: bool = False,
) -> list[list[FuzzResult]]:
    """Return, for each job, the result of each implementation.

    With `use_workers`, a failure is provisional until `_confirm_failure` has repeated it.
    """
    programs = [each.build_program() for each in (reference, *implementations)]
    is_expected = _has_answer if use_workers else None
    reference_run, *runs = runner.run_batches([Batch(each, jobs, is_expected) for each in programs])
    for run in runs:
        if run.unavailable:
            raise run.unavailable
    answers = require_answers(reference_run)
    return [
        [
            FuzzResult(implementation, job, run, run.outcomes[index], answers[index])
            for implementation, run in zip(implementations, runs, strict=True)
        ]
        for index, job in enumerate(jobs)
    ]


def _has_answer(job: Job, outcome: Outcome) -> bool:
    return get_answer(outcome) is not None


def _confirm_failure(
    result: FuzzResult, reference: Implementation, runner: Runner
) -> FuzzResult | None:
    """Repeat a failure in separate processes, and return the new result if that fails too."""
    if result.verdict != Verdict.PASSED:
        ((result,),) = _run_batch(reference, [result.implementation], [result.job], runner)
    return None if result.verdict == Verdict.PASSED else result


def _shrink_failure(failure: FuzzResult, reference: Implementation, runner: Runner) -> FuzzResult:
    results = {failure.job: failure}
    deadline = time.monotonic() + SHRINK_TIMEOUT_SECONDS

    def test_jobs(jobs: Sequence[Job]) -> list[bool]:
        new_jobs = [job for job in dict.fromkeys(jobs) if job not in results]
        if new_jobs and time.monotonic() < deadline:
            batch = _run_batch(reference, [failure.implementation], new_jobs, runner)
            results.update((result.job, result) for (result,) in batch)
        return [job in results and results[job].verdict == failure.verdict for job in jobs]

    return results[shrink_job(failure.job, test_jobs, deadline)]
