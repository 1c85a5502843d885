"""The experiment log: one line of JSON for each run. It holds figures and hashes, never tickets."""

import hashlib
import json
import os
import platform
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from ticket_audit import text_key
from ticket_router.errors import UserError
from triage_common.options import format_option
from triage_common.records import RecordError, convert_record, require_supported_version
from triage_common.versions import get_package_version

FILE_NAME = "experiments.jsonl"
FORMAT = "ticket-router log"
FORMAT_VERSION = 1
_LINE_START = json.dumps({"format": FORMAT})[:-1].encode()


@dataclass(frozen=True)
class Source:
    """A run's input. `texts_sha256` survives reordering, relabelling and saving again."""

    name: str
    sha256: str | None
    texts_sha256: str | None
    rows: int

    @classmethod
    def from_texts(cls, name: str, texts: Iterable[str], sha256: str | None = None) -> Self:
        """Describe the file `name`, which holds `texts` and has the digest `sha256`."""
        keys = [" ".join(text_key(text).split()) for text in texts]
        content = "\n".join(sorted(set(keys) - {""})).encode(errors="replace")
        return cls(name, sha256, hashlib.sha256(content).hexdigest(), len(keys))


def _get_cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


@dataclass(frozen=True)
class Stopwatch:
    """Measures wall-clock and CPU time since its creation. CPU time includes child processes."""

    wall: float = field(default_factory=time.perf_counter)
    cpu: float = field(default_factory=_get_cpu_seconds)

    def measure_cost(self) -> dict[str, float]:
        """Return the elapsed `seconds` and `cpu_seconds`."""
        return {
            "seconds": round(time.perf_counter() - self.wall, 3),
            "cpu_seconds": round(_get_cpu_seconds() - self.cpu, 3),
        }

    def measure_mean_ms(self, count: int) -> float:
        """Return the elapsed milliseconds divided by `count`."""
        return 1000 * (time.perf_counter() - self.wall) / max(count, 1)


def _get_versions() -> dict[str, str]:
    packages = ("triagelab", "scikit-learn", "numpy", "scipy")
    versions = {name: get_package_version(name) for name in packages}
    return {"python": platform.python_version()} | versions


@dataclass(frozen=True)
class Run:
    """One line of the log. Whatever was not measured is None."""

    command: str
    data: Source
    settings: dict[str, Any]
    results: dict[str, Any]
    cost: dict[str, float]
    latency_ms: float | None = None
    data_uncertainty: float | None = None
    model_uncertainty: float | None = None
    validation: Source | None = None
    model: str | None = None
    model_sha256: str | None = None
    versions: dict[str, str] = field(default_factory=_get_versions)
    time: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))


def append(path: Path | str, run: Run) -> None:
    """Add `run` to the log `path` in one write, so that concurrent runs do not interleave."""
    path = Path(path)
    line = json.dumps({"format": FORMAT, "format_version": FORMAT_VERSION, **asdict(run)})
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        _check_signature(path, file.read(len(_LINE_START)))
        file.seek(max(size - 1, 0))
        is_truncated = file.read(1) not in (b"", b"\n")
        file.write(b"\n" * is_truncated + line.encode() + b"\n")


def read_log(path: Path | str) -> tuple[Run, ...]:
    """Return the runs in the log `path`, oldest first. A truncated line is skipped."""
    path = Path(path)
    content = path.read_bytes() if path.exists() else b""
    _check_signature(path, content[: len(_LINE_START)])
    runs = []
    for line in content.splitlines():
        with suppress(ValueError, LookupError, TypeError, RecordError):
            data = json.loads(line)
            require_supported_version(path, data["format_version"], FORMAT_VERSION)
            runs.append(convert_record(data, Run, path))
    return tuple(runs)


def find_runs_using(paths: Iterable[Path], data: Source) -> tuple[Run, ...]:
    """Return the runs in the logs `paths` that used the texts of `data`, oldest first."""
    matches = {
        repr(run): run  # One run may be in two logs.
        for path in paths
        for run in read_log(path)
        if data.texts_sha256 in (used.texts_sha256 for used in (run.data, run.validation) if used)
    }
    return tuple(sorted(matches.values(), key=lambda run: run.time))


def _check_signature(path: Path, prefix: bytes) -> None:
    if not _LINE_START.startswith(prefix):
        raise UserError(
            f"{path} is not an experiment log.", f"Name another file with {format_option('log')}."
        )
