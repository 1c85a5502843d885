"""Install the editor's npm packages into the cache, and bundle them for the browser."""

import json
import shutil
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
from filelock import FileLock
from msgspec import Struct

from triage_common.cache import compute_digest, get_cache_directory
from triage_common.errors import UserError
from triage_common.files import create_directory_atomic
from triage_common.records import read_record
from triagelab.course.languages import Language
from triagelab.execution.model import Toolchain, UnavailableError
from triagelab.site.editor.resources import DIRECTORY

BUNDLER_DIRECTORY = DIRECTORY / "bundler"
PACKAGE_FILES = ("package.json", "package-lock.json")
# With one retry and a short delay, an offline build gives up in seconds instead of minutes.
INSTALL_COMMAND = (
    *("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"),
    *("--prefer-offline", "--include=optional", "--loglevel=error"),
    *("--fetch-retries=1", "--fetch-retry-mintimeout=500"),
)


class Component(Struct, frozen=True, forbid_unknown_fields=True):
    """Software of which a bundle has a part. `licence` is an SPDX id, and `text` its terms."""

    name: str
    licence: str
    source: str
    notice: str = ""
    text: str = ""


class RuntimeManifest(Struct, frozen=True, forbid_unknown_fields=True):
    """The keys of browser.toml, which docs/browser.md describes."""

    assets: tuple[str, ...] = ()
    external: tuple[str, ...] = ()
    text_suffixes: tuple[str, ...] = ()
    components: tuple[Component, ...] = ()


@dataclass(frozen=True)
class Bundle:
    """A script, the files that it loads, by name, and the terms under which both are copied."""

    script: bytes
    assets: Mapping[str, Path]
    components: Sequence[Component]
    digest: str  # Of its inputs.


def get_browser_directory(language: Language) -> Path:
    """Return the directory, which may not exist, that says how `language` runs in a browser."""
    return language.directory / "browser"


def has_browser_runtime(language: Language) -> bool:
    return (get_browser_directory(language) / "browser.toml").is_file()


class Bundler:
    """Serves one build. After an install fails, it returns only what the cache already has."""

    def __init__(self, report_progress: Callable[[str], None]) -> None:
        self._report_progress = report_progress
        self._cache_directory = get_cache_directory("browser")
        self._is_offline = False

    def load_code_editor(self) -> Bundle | None:
        """Return CodeMirror, or None if its packages cannot be installed."""
        return self._load_bundle(
            "the editor", BUNDLER_DIRECTORY, RuntimeManifest(), "code-editor.js"
        )

    def load_runtime(self, language: Language) -> Bundle | None:
        """Return the worker that runs `language`, or None if its packages cannot be installed."""
        directory = get_browser_directory(language)
        manifest = read_record(directory / "browser.toml", RuntimeManifest)
        for name in (*PACKAGE_FILES, "runner.js"):
            if not (directory / name).is_file():
                raise UserError(
                    f"{directory / name} is missing.", "Add it, or remove browser.toml."
                )
        return self._load_bundle(f"the {language.title} runtime", directory, manifest, "worker.js")

    def _load_bundle(
        self, title: str, directory: Path, manifest: RuntimeManifest, entry: str
    ) -> Bundle | None:
        sources = [path for each in (BUNDLER_DIRECTORY, directory) for path in _list_files(each)]
        output_directory = self._cache_directory / "bundles" / _digest_paths(sources)
        if not output_directory.is_dir():
            if self._is_offline:
                return None
            self._cache_directory.mkdir(parents=True, exist_ok=True)
            try:
                with FileLock(self._cache_directory / "lock"):
                    if not output_directory.is_dir():  # Another build may have held the lock.
                        self._report_progress(f"Fetching and bundling {title} for the browser")
                        self._create_bundle(directory, manifest, entry, output_directory)
            except UnavailableError as error:
                self._is_offline = True
                self._report_progress(
                    f"Building without {title}, or any browser runtime that is not in the cache. "
                    f"{error.cause} {error.next_step}"
                )
                return None
        names = [Path(asset).name for asset in manifest.assets]
        try:
            packages = (output_directory / "packages.json").read_bytes()
            return Bundle(
                (output_directory / "bundle.js").read_bytes(),
                {name: (output_directory / name).resolve(strict=True) for name in names},
                msgspec.json.decode(packages, type=list[Component]),
                output_directory.name,
            )
        except FileNotFoundError as error:
            raise UserError(
                f"The cache has lost {error.filename}.",
                f"Delete {self._cache_directory}, and build again.",
            ) from error

    def _create_bundle(
        self, directory: Path, manifest: RuntimeManifest, entry: str, output_directory: Path
    ) -> None:
        options = {
            "entry": str(BUNDLER_DIRECTORY / entry),
            "runner": str(directory / "runner.js"),
            **msgspec.to_builtins(manifest),
            "bundlerDirectory": str(self._install_packages(BUNDLER_DIRECTORY)),
            "packageDirectory": str(self._install_packages(directory)),
        }
        with create_directory_atomic(output_directory) as staging_directory:
            argument = json.dumps(options | {"outputDirectory": str(staging_directory)})
            command = ["node", str(BUNDLER_DIRECTORY / "bundle.js"), argument]
            if error_text := self._run_command(command, staging_directory):
                raise UserError(f"Cannot bundle {directory}:\n{error_text}", "Correct that file.")

    def _install_packages(self, source_directory: Path) -> Path:
        """Return the cache's directory with the node_modules that `source_directory` locks."""
        paths = [source_directory / name for name in PACKAGE_FILES]
        directory = self._cache_directory / "packages" / _digest_paths(paths)
        if not directory.is_dir():
            with create_directory_atomic(directory) as staging_directory:
                for path in paths:
                    shutil.copyfile(path, staging_directory / path.name)
                if error_text := self._run_command(INSTALL_COMMAND, staging_directory):
                    lines = [line.removeprefix("npm error ") for line in error_text.splitlines()]
                    reason = "; ".join([line for line in lines if line != "npm error"][:3])
                    raise UnavailableError(
                        f"npm ci failed for {paths[1]}: {reason}.",
                        "Check the network and that lock file, then build again.",
                    )
        return directory

    @cached_property
    def _environment(self) -> Mapping[str, str]:
        from triagelab.execution import local

        toolchain = read_record(BUNDLER_DIRECTORY / "toolchain.toml", Toolchain)
        return local.prepare(toolchain, lambda *_: None, threading.Event()).env

    def _run_command(self, command: Sequence[str], directory: Path) -> str:
        """Return what `command` reported if it failed, or else an empty string."""
        program = shutil.which(command[0], path=self._environment["PATH"]) or command[0]
        result = subprocess.run(
            [program, *command[1:]],
            cwd=directory,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        return (result.stderr.strip() or f"exit code {result.returncode}") * bool(result.returncode)


def _list_files(directory: Path) -> list[Path]:
    return sorted(filter(Path.is_file, directory.glob("[!.]*")))


def _digest_paths(paths: Sequence[Path]) -> str:
    return compute_digest([path.name for path in paths], *(path.read_bytes() for path in paths))
