"""The inputs and results of a runtime, and the interfaces that each runtime implements."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Annotated, Protocol

from msgspec import Meta, Struct

from triage_common.cache import compute_digest
from triage_common.errors import UserError

MEGABYTE = 2**20

ProgressCallback = Callable[[str, int, int], None]
"""Receives the current activity, the completed count and the total count (0 if unknown)."""


class UnavailableError(UserError):
    """The engine, image, toolchain or disk failed, so the program was not judged."""


class Toolchain(Struct, frozen=True, forbid_unknown_fields=True):
    """A language's tools. docs/language-reference.md describes each field."""

    image: str
    programs: Annotated[tuple[str, ...], Meta(min_length=1)]
    version: Annotated[tuple[str, ...], Meta(min_length=1)]
    oldest: str = "0"
    packages: tuple[str, ...] = ()
    bin: tuple[str, ...] = ()
    paths: dict[str, str] = {}
    env: dict[str, str] = {}
    argument_decoder: tuple[str, ...] = ()


@dataclass(frozen=True)
class Job:
    """One run of a program, in a working directory that holds only `files`."""

    args: Sequence[str] = ()
    files: Mapping[str, bytes] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "args", tuple(self.args))

    def __hash__(self) -> int:
        return hash(self.digest)

    @cached_property
    def digest(self) -> str:
        names = sorted(self.files)
        return compute_digest(self.args, names, *(self.files[name] for name in names))

    @property
    def size(self) -> int:
        return sum(map(len, self.files.values()))


@dataclass(frozen=True)
class Limits:
    """What one process may use.

    CPU time stops an endless loop, because system load does not inflate it. The wall-clock limit
    is far higher, and stops programs that block.
    """

    cpu_seconds: int = 2
    wall_seconds: int = 15
    memory_bytes: int = 512 * MEGABYTE
    output_bytes: int = MEGABYTE

    @property
    def file_bytes(self) -> int:
        """The maximum size of any file that the process writes."""
        return max(self.output_bytes, 32 * MEGABYTE)

    def scale_for(self, jobs: Sequence[Job]) -> Limits:
        """Return these limits, raised for each whole megabyte of the largest input."""
        megabytes = max((job.size for job in jobs), default=0) // MEGABYTE
        return Limits(
            self.cpu_seconds * (1 + megabytes),
            self.wall_seconds + 5 * self.cpu_seconds * megabytes,
            self.memory_bytes + 32 * megabytes * MEGABYTE,
            self.output_bytes + min(64 * megabytes, 255) * MEGABYTE,
        )


BUILD_LIMITS = Limits(cpu_seconds=30, wall_seconds=300, output_bytes=32 * MEGABYTE)
COMPILER_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Program:
    """Source files, and commands with placeholders for {dir}, {cache} and the toolchain's paths.

    `language_directory` is set only for the course's own code: its solutions and the lessons'
    variants. Those share containers, have their builds cached, and may run in the worker that the
    directory's worker/ describes.
    """

    name: str
    toolchain: Toolchain
    files: Mapping[str, bytes]
    build: Sequence[str]
    run: Sequence[str]
    out_of_memory: str = ""
    limits: Limits = field(default_factory=Limits)
    language_directory: Path | None = field(default=None, repr=False)


class Limit(StrEnum):
    TIME = "time"
    OUTPUT = "output"
    MEMORY = "memory"


@dataclass(frozen=True)
class Outcome:
    """The result of one job. Bytes that are not UTF-8 are kept as lone surrogates."""

    stdout: str
    stderr: str
    exit_code: int
    seconds: float = 0
    limit: Limit | None = None
    cached: bool = False
    in_worker: bool = False

    @classmethod
    def from_streams(
        cls,
        streams: Sequence[bytes],
        exit_code: int,
        seconds: float,
        limit: Limit | None,
        max_bytes: int,
    ) -> Outcome:
        """Return the outcome of a process whose stdout and stderr were read up to `max_bytes`.

        Args:
            streams: The content of stdout and of stderr.
            exit_code: The process's exit code.
            seconds: Its wall-clock time.
            limit: The limit for which it was stopped, if any.
            max_bytes: A stream of this length has exceeded the output limit.
        """
        if any(len(stream) >= max_bytes for stream in streams):
            # Excess output often ends in a crash or a timeout, but is itself the cause.
            limit, streams = Limit.OUTPUT, [stream[:2000] for stream in streams]
        stdout, stderr = (stream.decode(errors="surrogateescape") for stream in streams)
        return cls(stdout, stderr, exit_code, round(seconds, 3), limit)


class Session(Protocol):
    """A container or temporary directory in which commands run one at a time.

    Every method but `is_alive` and `close` raises UnavailableError or OSError if the runtime fails.
    """

    version: Outcome
    placeholders: Mapping[str, str]
    """The toolchain's paths and {cache}, a directory that lasts as long as the session."""
    has_stray_files: bool
    """Whether the last job left files outside its working directory. They have been removed."""

    def create_directory(self, files: Mapping[str, bytes]) -> str:
        """Return the path of a new directory that holds `files`, which are keyed by POSIX path."""

    def read_directory(self, directory: str) -> dict[str, bytes]:
        """Return the regular files below `directory`."""

    def remove_directory(self, directory: str) -> None:
        """Remove a directory that `create_directory` returned."""

    def run_build(self, command: Sequence[str], directory: str) -> Outcome:
        """Run `command` in `directory` within BUILD_LIMITS, and keep the files that it writes."""

    def run_job(self, command: Sequence[str], job: Job, limits: Limits) -> Outcome:
        """Run `command` on `job` in a new working directory, and remove the files it writes."""

    def start_compiler(self, command: Sequence[str]) -> None:
        """Start a compiler server in place of any earlier one. It outlives jobs."""

    def call_compiler(self, request: str, directory: str) -> str:
        """Send one line, and return the server's reply, which is empty if there is no server.

        The server works on a copy of `directory`, which is copied back if the reply is "0".
        """

    def is_alive(self) -> bool: ...

    def close(self) -> None: ...


class Executor(Protocol):
    """A toolchain that is ready to use."""

    @property
    def runtime(self) -> str: ...

    @property
    def image(self) -> str | None: ...

    @property
    def identity(self) -> str:
        """Changes whenever the toolchain does."""

    def open_session(self, memory_bytes: int) -> Session:
        """Return a new session for jobs that may use `memory_bytes`. The caller closes it."""


def fill_placeholders(command: Sequence[str], values: Mapping[str, str]) -> list[str]:
    """Replace each {name} that `values` has. Other braces are left unchanged."""
    return [
        re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), word) for word in command
    ]


def parse_version(outcome: Outcome) -> str:
    """Return the highest version number that starts a line of a version command's output."""
    text = outcome.stdout or outcome.stderr
    versions = re.findall(r"^\D*(\d+(?:\.\d+)+)", text, re.MULTILINE)
    return max(versions or re.findall(r"\d+", text)[:1], key=get_version_key, default="unknown")


def get_version_key(text: str) -> list[int]:
    """Return a key that sorts 10.0 after 8.0."""
    return [int(number) for number in re.findall(r"\d+", text)]
