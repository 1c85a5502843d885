"""Build programs in a session, reusing an earlier build where that gives the same files."""

from base64 import b64encode
from collections.abc import Sequence
from typing import NamedTuple

from triage_common.cache import compute_digest
from triagelab.execution.model import Outcome, Program, Session, fill_placeholders
from triagelab.execution.result_cache import BuildCache
from triagelab.execution.worker import Worker

_WORKER_KEY = ""  # No program has this name.


class Build(NamedTuple):
    directory: str
    outcome: Outcome


class Builder:
    """Builds in `session`, and keeps there the worker and the latest build of each program."""

    def __init__(self, session: Session, toolchain_identity: str) -> None:
        self.session = session
        self._toolchain_identity = toolchain_identity
        self._latest: dict[str, tuple[str, Build]] = {}
        self._compiler_command: Sequence[str] = ()

    def build_program(self, program: Program, *, use_cache: bool, compiler: Worker | None) -> Build:
        """Return the build of `program`. An earlier one of its name is reused or removed.

        Args:
            program: Its build is cached on disk only if it is the course's own and relocatable.
            use_cache: Whether to read and write the cache on disk.
            compiler: A worker whose compiler server is tried first. Its failures are repeated
                with the build command, so only that command ever reports an error.
        """
        return self._get_build(program.name, program, use_cache, compiler)

    def build_worker(self, worker: Worker) -> str | None:
        """Return the directory of `worker`'s build, or None if the build fails."""
        directory, outcome = self._get_build(_WORKER_KEY, worker.program, True, None)
        return directory if outcome.exit_code == 0 else None

    def _get_build(
        self, key: str, program: Program, use_cache: bool, compiler: Worker | None
    ) -> Build:
        digest = compute_digest(program.files, program.build)
        if key in self._latest:
            previous_digest, previous = self._latest[key]
            if previous_digest == digest and previous.outcome.exit_code == 0:
                return previous
            self.session.remove_directory(previous.directory)
        build = self._build(program, use_cache and _is_cacheable(program), compiler)
        self._latest[key] = digest, build
        return build

    def _build(self, program: Program, use_cache: bool, compiler: Worker | None) -> Build:
        cache = BuildCache(program, self._toolchain_identity) if use_cache else None
        cached_files = cache.load() if cache else None
        directory = self.session.create_directory(cached_files or program.files)
        if cached_files or not program.build:
            return Build(directory, Outcome("", "", 0))
        command = fill_placeholders(program.build, {**self.session.placeholders, "dir": directory})
        is_compiled = compiler and self._call_compiler(compiler, command, directory)
        outcome = Outcome("", "", 0) if is_compiled else self.session.run_build(command, directory)
        if cache and outcome.exit_code == 0 and not outcome.limit:
            cache.save(self.session.read_directory(directory))
        return Build(directory, outcome)

    def _call_compiler(self, worker: Worker, command: Sequence[str], directory: str) -> bool:
        """Return whether the compiler server, started if necessary, ran `command` successfully."""
        is_staged = not any(directory in word for word in command)
        if not (worker.compiler_command and is_staged and (path := self.build_worker(worker))):
            return False
        placeholders = {**self.session.placeholders, "worker": path}
        compiler_command = fill_placeholders(worker.compiler_command, placeholders)
        if compiler_command != self._compiler_command:
            self.session.start_compiler(compiler_command)
        request = b" ".join(b64encode(word.encode(errors="surrogateescape")) for word in command)
        reply = self.session.call_compiler(request.decode(), directory)
        self._compiler_command = compiler_command if reply else ()  # With no reply, restart it.
        return reply == "0"


def _is_cacheable(program: Program) -> bool:
    """The cache keeps neither the directory's absolute path nor the executable bit."""
    uses_path = any("{dir}" in word for word in (*program.build, program.run[0]))
    return bool(program.language_directory and program.build) and not uses_path
