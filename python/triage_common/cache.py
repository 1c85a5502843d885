"""A size-bounded disk cache for results that can be computed again."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from triage_common.errors import UserError
from triage_common.files import write_atomic

DEFAULT_MAX_BYTES = 256 * 2**20
_CHECKSUM_LENGTH = 32


def get_cache_directory(name: str) -> Path:
    """Return a directory in the user's cache, or in TRIAGELAB_CACHE. It may not exist yet."""
    return Path(os.environ.get("TRIAGELAB_CACHE") or user_cache_path("triagelab")).absolute() / name


def compute_digest(*parts: object) -> str:
    """Return a hash of `parts`, each of which is bytes or has a stable repr."""
    result = hashlib.sha256()
    for part in parts:
        content = part if isinstance(part, bytes) else ascii(part).encode()
        result.update(b"%d:" % len(content))
        result.update(content)
    return result.hexdigest()[:_CHECKSUM_LENGTH]


@dataclass(frozen=True)
class DiskCache:
    """Checksummed entries, one file each. A damaged or unwritable entry is a miss.

    Args:
        directory: Holds nothing but this cache's entries.
        max_bytes: Past this total, the least recently used entries are evicted.
    """

    directory: Path
    max_bytes: int = DEFAULT_MAX_BYTES

    def get(self, key: str) -> bytes | None:
        """Return the value stored under `key`, which is a digest, or None."""
        path = self.directory / key
        try:
            with path.open("rb", buffering=0) as file:
                checksum, value = file.read(_CHECKSUM_LENGTH), file.readall()
        except OSError:
            return None
        with suppress(OSError):
            path.touch()
        return value if checksum == compute_digest(value).encode() else None

    def put(self, key: str, value: bytes) -> None:
        """Store `value` under `key`, then evict entries if the cache is over its limit."""
        with suppress(UserError, OSError):
            write_atomic(self.directory / key, compute_digest(value).encode() + value)
            self._evict()

    def _evict(self) -> None:
        with os.scandir(self.directory) as entries:
            statuses = [(entry.stat(), entry.path) for entry in entries if entry.is_file()]
        total_bytes = 0
        for status, path in sorted(statuses, key=lambda pair: -pair[0].st_mtime_ns):
            total_bytes += status.st_size
            if total_bytes > self.max_bytes:
                Path(path).unlink(missing_ok=True)
