"""Run ports for a build. A port that cannot run, or that fails a case, fails the build."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

from triage_common.cache import compute_digest
from triage_common.errors import UserError
from triagelab.checking.check import CheckReport, check_implementations
from triagelab.course.exercises import Exercise, load_exercise
from triagelab.course.ports import Implementation, Port, load_ports
from triagelab.execution.model import Job
from triagelab.execution.runner import NOTE, Batch, Run, Runner
from triagelab.site.settings import Settings


class PortRunner:
    """Shared by the pages of one build. An exercise runs only when a page uses it."""

    def __init__(self, settings: Settings, report_progress: Callable[[str], None]) -> None:
        self._runner = Runner(
            settings.runtime, refresh_cache=not settings.use_cache, on_progress=self._report_stage
        )
        self._course, self._report_progress = settings.course, report_progress
        self._reported_stages: set[tuple[str, str]] = set()
        self._reports: dict[str, CheckReport] = {}
        self._toolchain_digests: dict[str, str] = {}

    def reuse_sessions(self) -> AbstractContextManager[None]:
        """Keep each language's container, compiler and builds until the block ends."""
        return self._runner.reuse_sessions()

    def get_toolchain_digest(self, exercise_name: str) -> str:
        """Return a digest of the runtime and toolchain of each port of an exercise."""

        def get_identity(port: Port) -> str:
            watch = partial(self._report_stage, port.language.name)
            return self._runner.prepare(port.language.manifest.toolchain, watch).identity

        if exercise_name not in self._toolchain_digests:
            ports = load_ports(load_exercise(self._course, exercise_name))
            identities = self._runner.map_in_parallel(get_identity, ports, len(ports) or 1)
            self._toolchain_digests[exercise_name] = compute_digest(*identities)
        return self._toolchain_digests[exercise_name]

    def check_exercise(self, exercise: Exercise) -> CheckReport:
        """Return the results of every case of `exercise` in every port, all of which passed."""
        if exercise.name not in self._reports:
            solutions = [port.load_solution() for port in load_ports(exercise)]
            if not solutions:
                raise UserError(f"The exercise {exercise.name} has no ports.", "Add its reference.")
            self._reports[exercise.name] = check_implementations(
                solutions, self._runner, expect_rebuilds=True
            )
        report = self._reports[exercise.name]
        for result in report.ports:
            _require_started(result.port, result.run)
            if failure := next(iter(result.failures), None):
                language = result.port.language.name
                raise UserError(
                    f"The {result.port.title} port of {exercise.name} fails {failure.case.id}: "
                    f"{failure.verdict}.",
                    f"See why with: triagelab check {language} --exercise {exercise.name}",
                )
        if report.stale:
            raise UserError(
                f"The expected outputs of {exercise.name} are stale.", "Run: triagelab expected"
            )
        return report

    def run_jobs(self, implementations: Sequence[Implementation], jobs: Sequence[Job]) -> list[Run]:
        """Run `jobs` through each of `implementations`, all of which must build."""
        runs = self._runner.run_batches([_create_batch(each, jobs) for each in implementations])
        for implementation, run in zip(implementations, runs, strict=True):
            _require_started(implementation.port, run)
        return runs

    def _report_stage(self, name: str, stage: str, _done: int, _total: int) -> None:
        is_slow = stage not in ("starting", "running", "done")
        if is_slow and (name, stage) not in self._reported_stages:
            self._reported_stages.add((name, stage))
            self._report_progress(stage if name == NOTE else f"The {name} port: {stage}")


def _create_batch(implementation: Implementation, jobs: Sequence[Job]) -> Batch:
    """A lesson's variant is the course's own code too, so it shares the solutions' session."""
    directory = implementation.port.language.directory
    program = replace(implementation.build_program(), language_directory=directory)
    return Batch(program, jobs, compiler_directory=directory)


def _require_started(port: Port, run: Run) -> None:
    if error := run.unavailable:
        raise UserError(f"The {port.id} port cannot run. {error.cause}", error.next_step)
    if run.build_error:
        raise UserError(f"The {port.id} port does not build:\n{run.build_error}", "Fix its source.")
