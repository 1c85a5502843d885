"""Run many jobs in one warm process. docs/workers.md specifies the protocol and its safeguards."""

import re
import secrets
from base64 import b64encode
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import Struct

from triage_common.records import read_record
from triagelab.execution.model import MEGABYTE, Job, Limits, Outcome, Program, Session

OutcomePredicate = Callable[[Job, Outcome], bool]

MIN_JOB_COUNT = 4
_MAX_JOBS_PER_PROCESS = 500
_MAX_JOB_BYTES = MEGABYTE // 4
_MAX_REQUEST_BYTES = 4 * MEGABYTE
_MAX_EARLY_EXITS = 2


class WorkerManifest(Struct, frozen=True, forbid_unknown_fields=True):
    """The keys of worker.toml, which docs/workers.md describes."""

    arguments: tuple[str, ...]
    build: tuple[str, ...] = ()
    compiler: tuple[str, ...] = ()


@dataclass(frozen=True)
class Worker:
    """A language's worker.

    Args:
        program: Its `run` is derived from the port's, so that both start with the same options.
        compiler_command: Starts the compiler server. It is empty if there is none.
    """

    program: Program
    compiler_command: Sequence[str]


def load_worker(language_directory: Path, program: Program) -> Worker | None:
    """Return the worker for `program`, or None if its language has no worker/worker.toml."""
    directory = language_directory / "worker"
    if not (directory / "worker.toml").is_file():
        return None
    manifest = read_record(directory / "worker.toml", WorkerManifest)
    files = {path.name: path.read_bytes() for path in sorted(directory.iterdir()) if path.is_file()}
    *launcher, entry = program.run
    worker_program = replace(
        program,
        files=files,
        build=manifest.build,
        run=(*launcher, *manifest.arguments, entry),
        language_directory=language_directory,
    )
    return Worker(worker_program, manifest.compiler)


@dataclass(frozen=True)
class WorkerClient:
    """Runs jobs in a worker, and repeats each doubtful one in a separate process.

    Args:
        session: Where both commands run.
        worker_command: Starts the worker.
        program_command: Starts the program alone.
        limits: The limits of one job.
        is_expected: A worker's outcome is kept only if this accepts it.
    """

    session: Session
    worker_command: Sequence[str]
    program_command: Sequence[str]
    limits: Limits
    is_expected: OutcomePredicate

    def run_jobs(self, jobs: Sequence[Job]) -> Iterator[Outcome]:
        """Yield the outcome of each of `jobs`, in order."""
        pending = deque(index for index, job in enumerate(jobs) if _is_encodable(job))
        outcomes: dict[int, Outcome] = {}
        early_exit_count = 0
        for index, job in enumerate(jobs):
            if pending and pending[0] == index and early_exit_count < _MAX_EARLY_EXITS:
                batch = _limit_batch([jobs[each] for each in pending])
                completed = self._run_worker(batch)
                outcomes = {pending.popleft(): outcome for outcome in completed}
                if len(completed) < len(batch):
                    pending.popleft()  # The job during which the worker exited.
                    early_exit_count += len(completed) < MIN_JOB_COUNT
            outcome = outcomes.get(index)
            if not outcome or not self._is_conclusive(job, outcome):
                outcome = self.session.run_job(self.program_command, job, self.limits)
            yield outcome

    def _is_conclusive(self, job: Job, outcome: Outcome) -> bool:
        is_near_timeout = outcome.seconds > self.limits.cpu_seconds / 2
        return not outcome.limit and not is_near_timeout and self.is_expected(job, outcome)

    def _run_worker(self, jobs: Sequence[Job]) -> list[Outcome]:
        """Return the outcomes of the jobs that one worker process completed."""
        token = secrets.token_hex(16)
        request = Job([token], {"request": b"".join(map(_encode_job, jobs))})
        limits = replace(
            self.limits, cpu_seconds=2 * self.limits.cpu_seconds, output_bytes=16 * MEGABYTE
        )
        outcome = self.session.run_job(self.worker_command, request, limits)
        if self.session.has_stray_files:  # One job may have read what another wrote.
            return []
        pattern = re.compile(rf"{token}<(.*?){token}>(-?\d+) (\d+);", re.DOTALL)
        outcomes = []
        stdout_matches, stderr_matches = map(pattern.findall, (outcome.stdout, outcome.stderr))
        for (stdout, exit_code, milliseconds), (stderr, _, _) in zip(
            stdout_matches, stderr_matches, strict=False
        ):
            if token in stdout or token in stderr:  # An end marker is missing.
                break
            outcomes.append(
                self._decode_reply(stdout, stderr, int(exit_code), int(milliseconds) / 1000)
            )
        return outcomes[: len(jobs)]

    def _decode_reply(self, stdout: str, stderr: str, exit_code: int, seconds: float) -> Outcome:
        streams = [text.encode(errors="surrogateescape") for text in (stdout, stderr)]
        outcome = Outcome.from_streams(streams, exit_code, seconds, None, self.limits.output_bytes)
        return replace(outcome, in_worker=True)


def _is_encodable(job: Job) -> bool:
    """Large jobs gain nothing, and each launcher decodes an invalid argument in its own way."""
    has_invalid_argument = any(re.search("[\0\ud800-\udfff]", argument) for argument in job.args)
    has_simple_names = all(re.fullmatch(r"[\w.-]+", name, re.ASCII) for name in job.files)
    return job.size <= _MAX_JOB_BYTES and has_simple_names and not has_invalid_argument


def _limit_batch(jobs: Sequence[Job]) -> Sequence[Job]:
    total_bytes = 0
    for count, job in enumerate(jobs):
        total_bytes += job.size
        if count == _MAX_JOBS_PER_PROCESS or total_bytes > _MAX_REQUEST_BYTES:
            return jobs[:count]
    return jobs


def _encode_job(job: Job) -> bytes:
    fields = [*(("", argument.encode()) for argument in job.args), *job.files.items()]
    return b" ".join(b"%s:%s" % (name.encode(), b64encode(data)) for name, data in fields) + b"\n"
