"""Write a finished site to its directory, modifying no file that a build did not write."""

import filecmp
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock

from triage_common.cache import compute_digest, get_cache_directory
from triage_common.errors import UserError
from triage_common.files import is_reserved_name, write_atomic
from triage_common.options import format_option
from triage_common.records import RecordError, convert_record, require_supported_version

MANIFEST = ".triagelab-site.json"
STAGING_PREFIX = ".triagelab-draft-"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class SiteManifest:
    format: int
    instructor: bool
    files: list[str]


def publish_site(files: Mapping[str, bytes | Path], directory: Path, instructor: bool) -> None:
    """Write a site, and remove the files that only an earlier build wrote.

    Args:
        files: The site's content, or the file to copy it from, by relative path.
        directory: The output directory.
        instructor: The edition, which must be that of any site already there.
    """
    if reserved := [name for name in files if any(map(is_reserved_name, name.split("/")))]:
        raise UserError(
            f"Windows cannot store the site's file {reserved[0]}.", "Rename its source."
        )
    try:
        with FileLock(get_cache_directory("locks") / compute_digest(str(directory.resolve()))):
            _update_directory(files, directory, instructor)
    except OSError as error:
        raise UserError(
            f"Cannot write {error.filename or directory}: {error.strerror or error}.",
            "Free disk space or choose a writable directory, then build again.",
        ) from error


def read_published_files(directory: Path, instructor: bool) -> set[str]:
    """Return the files that builds wrote to `directory`, whose edition must match `instructor`."""
    path, next_step = directory / MANIFEST, "Remove the site's directory and build again."
    if not path.exists():
        return set()
    try:
        data = json.loads(path.read_bytes())
        require_supported_version(path, data["format"], FORMAT_VERSION)
    except ValueError, KeyError, TypeError:
        raise RecordError(f"{path} is damaged.", next_step) from None
    manifest = convert_record(data, SiteManifest, path, next_step)
    if manifest.instructor != instructor:
        raise UserError(
            f"{directory} holds the {'instructor' if manifest.instructor else 'learner'} edition.",
            f"Keep the editions separate: choose another directory with {format_option('out')}.",
        )
    return {
        name for name in manifest.files if not Path(name).anchor and ".." not in Path(name).parts
    }


def _update_directory(files: Mapping[str, bytes | Path], directory: Path, instructor: bool) -> None:
    published = read_published_files(directory, instructor)
    changed = [name for name in files if not _has_content(directory / name, files[name])]
    for name in changed:
        _require_writable(directory / name, is_replaceable=name in published)
    directory.mkdir(parents=True, exist_ok=True)
    for orphaned_directory in directory.glob(f"{STAGING_PREFIX}*"):
        shutil.rmtree(orphaned_directory, ignore_errors=True)
    # Every file is staged before any is replaced, so that a full disk corrupts no page.
    with tempfile.TemporaryDirectory(prefix=STAGING_PREFIX, dir=directory) as staging_directory:
        for index, name in enumerate(changed):
            _write_content(Path(staging_directory, str(index)), files[name])
        _write_manifest(directory, instructor, published := published | set(changed))
        for index, name in enumerate(changed):
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            Path(staging_directory, str(index)).replace(directory / name)
    for name in published - set(files):
        (directory / name).unlink(missing_ok=True)
        with suppress(OSError):
            (directory / name).parent.rmdir()
    _write_manifest(directory, instructor, published & set(files))


def _require_writable(path: Path, *, is_replaceable: bool) -> None:
    conflicts = [parent for parent in path.parents if parent.is_file()]
    if path.is_dir() or (path.exists() and not is_replaceable):
        conflicts.append(path)
    if conflicts:
        raise UserError(
            f"{conflicts[0]} already exists, and no build wrote it.",
            f"Move it, or choose another directory with {format_option('out')}.",
        )


def _has_content(path: Path, content: bytes | Path) -> bool:
    if not path.is_file():
        return False
    return filecmp.cmp(path, content) if isinstance(content, Path) else path.read_bytes() == content


def _write_content(path: Path, content: bytes | Path) -> None:
    if isinstance(content, bytes):
        path.write_bytes(content)
        return
    # With the source's modification time, filecmp need not read either file in the next build.
    shutil.copyfile(content, path)
    status = content.stat()
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _write_manifest(directory: Path, instructor: bool, names: Iterable[str]) -> None:
    manifest = SiteManifest(FORMAT_VERSION, instructor, sorted(names))
    write_atomic(directory / MANIFEST, json.dumps(asdict(manifest), indent=1) + "\n")
