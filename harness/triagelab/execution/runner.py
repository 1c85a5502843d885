"""Run programs: choose a runtime, use the caches, work in parallel and stop cleanly."""

import copy
import os
import re
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from triage_common.errors import UserError
from triage_common.options import format_option
from triagelab.execution.cores import CoreScheduler
from triagelab.execution.model import (
    Executor,
    Job,
    Limit,
    Outcome,
    Program,
    ProgressCallback,
    Toolchain,
    UnavailableError,
    parse_version,
)
from triagelab.execution.result_cache import ResultCache
from triagelab.execution.sessions import SessionPool
from triagelab.execution.steps import execute_jobs
from triagelab.execution.worker import OutcomePredicate

if TYPE_CHECKING:
    from docker import DockerClient

MAX_EXCESS_LIMIT_FAILURES = 3
"""A run is abandoned once the jobs that exceeded a limit outnumber the others by this many."""

NOTE = ""
"""The program name with which `on_progress` receives a note about the runtime, as its activity."""


class Runtime(StrEnum):
    AUTO = "auto"
    DOCKER = "docker"
    LOCAL = "local"


@dataclass(frozen=True)
class Environment:
    """What produced a result."""

    runtime: str
    image: str | None
    version: str

    def __str__(self) -> str:
        return " ".join(filter(None, [self.version, "in", self.runtime, self.image]))


@dataclass(frozen=True)
class Run:
    """The result of a program's jobs.

    `outcomes` has one entry for each job, None where the job was not run: because the runtime
    was `unavailable`, because of a `build_error`, or because the run was abandoned.
    """

    environment: Environment | None
    outcomes: Sequence[Outcome | None]
    build_error: str | None = None
    build_limit: Limit | None = None
    unavailable: UnavailableError | None = None


class Batch(NamedTuple):
    """A program and its jobs.

    Args:
        program: What to build and run.
        jobs: Without `is_expected`, each runs in a separate process.
        is_expected: Lets a course's own program run in a worker. Each outcome that this rejects
            is repeated in a separate process.
        priority_jobs: Those of `jobs` to run first, in this order.
        on_outcome: Receives each outcome that was not cached, in the thread that produced it.
        compiler_directory: The language's directory, to build with its compiler server. That
            saves time only if the session builds again.
    """

    program: Program
    jobs: Sequence[Job]
    is_expected: OutcomePredicate | None = None
    priority_jobs: Sequence[Job] = ()
    on_outcome: Callable[[Job, Outcome], None] | None = None
    compiler_directory: Path | None = None


class Runner:
    """Runs programs in one runtime.

    Args:
        choice: The runtime.
        use_cache: Whether to read and write cached outcomes. Builds of the course's own programs
            hold nothing of any job, so they are cached either way.
        refresh_cache: Build and run everything again, and replace the cached outcomes.
        trusted: False stops `auto` from falling back to `local`.
        use_idle_cores: False keeps each program to one session at a time.
        on_progress: Receives a program's name, its activity, and the completed and total counts.
        is_cancelled: Checked after each job. While it is true, the remaining jobs are abandoned.
    """

    def __init__(
        self,
        choice: str = Runtime.AUTO,
        use_cache: bool = True,
        *,
        refresh_cache: bool = False,
        trusted: bool = True,
        use_idle_cores: bool = True,
        on_progress: Callable[[str, str, int, int], None] = lambda *_: None,
        is_cancelled: Callable[[], bool] = lambda: False,
    ) -> None:
        self.choice = Runtime(choice)
        self.use_cache = use_cache
        self.refresh_cache = refresh_cache
        self.trusted = trusted
        self.on_progress = on_progress
        self.is_cancelled = is_cancelled
        self._scheduler = CoreScheduler((os.cpu_count() or 1) if use_idle_cores else 0)
        self._stopping = threading.Event()
        self._lock = threading.RLock()
        self._client: DockerClient | None = None
        self._engine_error: UnavailableError | None = None
        self._executors: dict[str, Executor] = {}
        self._toolchain_locks: dict[str, threading.Lock] = {}
        self._notes: set[str] = set()
        self._shared_pool: SessionPool | None = None

    def run(self, program: Program, jobs: Sequence[Job]) -> Run:
        """Build `program` once, and run each of `jobs` in a separate process."""
        return self.run_all([program], jobs)[0]

    def run_all(self, programs: Sequence[Program], jobs: Sequence[Job]) -> list[Run]:
        """Run the same `jobs` through several `programs` in parallel."""
        return self.run_batches([(program, jobs) for program in programs])

    def run_batches(self, batches: Sequence[Batch | tuple[Program, Sequence[Job]]]) -> list[Run]:
        """Run several programs in parallel, each on its own jobs."""
        runs: dict[int, Run] = {}

        def run_group(indexes: Sequence[int]) -> None:
            shared_pool = self._shared_pool
            with nullcontext(shared_pool) if shared_pool else closing(SessionPool()) as pool:
                for index in indexes:
                    runs[index] = self._run_batch(Batch(*batches[index]), pool)

        groups = _group_programs([batch[0] for batch in batches], self._scheduler.core_count)
        self.map_in_parallel(run_group, groups, max(5, os.cpu_count() or 1))
        return [runs[index] for index in range(len(batches))]

    @contextmanager
    def reuse_sessions(self) -> Iterator[None]:
        """Keep containers between runs, until the block ends. Use it for one person's code only."""
        self._shared_pool = pool = SessionPool()
        try:
            yield
        finally:
            self._shared_pool = None
            pool.close()

    @contextmanager
    def isolate_sessions(self) -> Iterator[Runner]:
        """Yield a runner that reuses containers of its own, and shares all else with this one."""
        runner = copy.copy(self)
        with runner.reuse_sessions():
            yield runner

    def map_in_parallel[Item, Result](
        self, work: Callable[[Item], Result], items: Iterable[Item], workers: int
    ) -> list[Result]:
        """Map `work` over `items` in `workers` threads. On Ctrl-C, stop every run and clean up."""
        with ThreadPoolExecutor(workers) as pool:
            try:
                return list(pool.map(work, items))
            except BaseException as error:
                if not isinstance(error, UserError):  # The runner stays usable after one of those.
                    self._stopping.set()
                pool.shutdown(cancel_futures=True)
                raise

    def prepare(
        self, toolchain: Toolchain, on_progress: ProgressCallback = lambda *_: None
    ) -> Executor:
        """Return `toolchain`, ready to use, or raise UnavailableError."""
        key = repr(toolchain)
        with self._toolchain_locks.setdefault(key, threading.Lock()):
            if key not in self._executors:
                self._executors[key] = self._create_executor(toolchain, on_progress)
            return self._executors[key]

    def get_engine_client(self) -> DockerClient:
        """Return the Docker client, or raise UnavailableError. Only the first call connects."""
        from triagelab.execution import engine

        with self._lock:
            if self._engine_error:
                raise self._engine_error
            try:
                if not self._client:
                    self._client = engine.connect()
                    weakref.finalize(self, self._client.close)
            except UnavailableError as error:
                self._engine_error = error
                raise
            return self._client

    def forget_engine_error(self) -> None:
        """Make the next run connect again, if the engine did not answer."""
        self._engine_error = None

    def _create_executor(self, toolchain: Toolchain, on_progress: ProgressCallback) -> Executor:
        if self.choice != Runtime.LOCAL:
            from triagelab.execution import container

            try:
                return container.prepare(
                    self.get_engine_client(),
                    toolchain,
                    on_progress,
                    self._report_note,
                    self._stopping,
                )
            except UnavailableError as error:
                if self.choice == Runtime.DOCKER or self._stopping.is_set():
                    raise
                if not self.trusted:
                    raise UnavailableError(
                        error.cause,
                        f"{error.next_step} To run code that you trust with no sandbox, "
                        f"pass {format_option('runtime', 'local')}.",
                    ) from error
                self._report_note(f"{error.cause} Using the local runtime.")

        from triagelab.execution import local

        return local.prepare(toolchain, on_progress, self._stopping)

    def _report_note(self, message: str) -> None:
        with self._lock:
            if message not in self._notes:
                self._notes.add(message)
                self.on_progress(NOTE, message, 0, 0)

    def _run_batch(self, batch: Batch, pool: SessionPool) -> Run:
        on_progress, job_count = partial(self.on_progress, batch.program.name), len(batch.jobs)
        on_progress("starting", 0, 0)
        try:
            executor = self.prepare(batch.program.toolchain, on_progress)
            return self._run_with_cache(batch, executor, pool, on_progress)
        except UnavailableError as error:
            return Run(None, [None] * job_count, unavailable=error)
        except OSError as error:
            failure = UnavailableError(
                f"Cannot run {batch.program.name}: {error}.",
                "Check the disk, and that the temporary directory and the cache are writable.",
            )
            return Run(None, [None] * job_count, unavailable=failure)
        finally:
            on_progress("done", job_count, job_count)

    def _run_with_cache(
        self, batch: Batch, executor: Executor, pool: SessionPool, on_progress: ProgressCallback
    ) -> Run:
        limits = batch.program.limits.scale_for(batch.jobs)
        cache = ResultCache(batch.program, executor.identity, limits)
        version, outcomes = cache.load() if self.use_cache else ("", {})
        jobs = [*dict.fromkeys(batch.jobs)]
        missing = [
            job
            for job in jobs
            if self.refresh_cache or not _is_reusable(batch, job, outcomes.get(job.digest))
        ]
        ranks = {job: rank for rank, job in enumerate(dict.fromkeys(batch.priority_jobs))}
        missing.sort(key=lambda job: ranks.get(job, len(ranks)))
        for job in missing:
            outcomes.pop(job.digest, None)
        build_error, build_limit = None, None
        if missing or not version or self.refresh_cache:
            on_progress("building", 0, 0)
            execute = partial(
                execute_jobs,
                batch.program,
                executor,
                pool,
                limits=limits,
                is_expected=batch.is_expected,
                use_build_cache=not self.refresh_cache,
                compiler_directory=batch.compiler_directory,
            )
            with closing(self._scheduler.execute(execute, missing)) as steps:
                version = _require_version(next(steps), executor)
                build = next(steps)
                build_error, build_limit = _describe_build_error(build), build.limit
                results = zip(() if build_error else missing, steps, strict=False)
                excess_limit_failures = 0
                for count, (job, outcome) in enumerate(results, len(jobs) - len(missing) + 1):
                    outcomes[job.digest] = result = _detect_memory_limit(outcome, batch.program)
                    on_progress("running", count, len(jobs))
                    if batch.on_outcome:
                        batch.on_outcome(job, result)
                    excess_limit_failures += 1 if result.limit else -1
                    if excess_limit_failures >= MAX_EXCESS_LIMIT_FAILURES or self.is_cancelled():
                        break
            if self.use_cache and not build_error:
                cache.save(version, outcomes)
        environment = Environment(executor.runtime, executor.image, version)
        ordered = [outcomes.get(job.digest) for job in batch.jobs]
        return Run(environment, ordered, build_error, build_limit)


def _group_programs(programs: Sequence[Program], core_count: int) -> list[list[int]]:
    """Return groups of indexes. A group's programs run in turn, so that they share a session."""
    indexes: dict[object, list[int]] = defaultdict(list)
    for index, program in enumerate(programs):
        indexes[program.language_directory or index].append(index)
    split_count = max(1, core_count // max(1, len(indexes)))
    return [
        group[offset::split_count]
        for group in indexes.values()
        for offset in range(min(split_count, len(group)))
    ]


def _is_reusable(batch: Batch, job: Job, cached: Outcome | None) -> bool:
    if cached and cached.in_worker:
        return batch.is_expected is not None and batch.is_expected(job, cached)
    return cached is not None


def _require_version(outcome: Outcome, executor: Executor) -> str:
    if outcome.exit_code != 0:
        raise UnavailableError(
            f"The toolchain in {executor.image} does not start: {outcome.stderr.strip()[:200]}",
            "Remove the image so that it is pulled again, or correct port.toml.",
        )
    return parse_version(outcome)


def _describe_build_error(outcome: Outcome) -> str | None:
    if outcome.limit:
        return f"The build exceeded the {outcome.limit} limit."
    if outcome.exit_code != 0:
        return (outcome.stdout + outcome.stderr).strip() or f"Exit code {outcome.exit_code}."
    return None


def _detect_memory_limit(outcome: Outcome, program: Program) -> Outcome:
    """A language with its own heap limit reports it and exits before it can be killed."""
    pattern = program.out_of_memory
    if outcome.exit_code != 0 and pattern and re.search(pattern, outcome.stderr):
        return replace(outcome, limit=Limit.MEMORY)
    return outcome
