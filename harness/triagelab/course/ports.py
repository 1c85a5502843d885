"""A port is one exercise in one language. An implementation is source code for a port."""

import codecs
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from triage_common.errors import UserError
from triage_common.records import convert_record, read_toml
from triagelab.course.exercises import Exercise
from triagelab.course.languages import (
    CommandOverride,
    Language,
    load_languages,
    load_reference_language,
)
from triagelab.execution.model import Program, Toolchain, fill_placeholders


@dataclass(frozen=True)
class Port:
    exercise: Exercise
    language: Language

    @property
    def id(self) -> str:
        """`java` for the default exercise, and `split/java` for another."""
        prefix = "" if self.exercise.is_default else f"{self.exercise.name}/"
        return prefix + self.language.name

    @property
    def title(self) -> str:
        return self.language.title

    @property
    def source(self) -> Path:
        """The course's own solution."""
        return self.language.directory / self.language.get_source_name(self.exercise.name)

    @property
    def exists(self) -> bool:
        is_named = self.language.has_source_template or self.exercise.is_default
        return is_named and self.source.is_file()

    @property
    def command(self) -> str:
        """The language's ordinary way to run the port, for people to type."""
        return self.format_command(self.exercise.manifest.usage)

    def format_command(self, arguments: str) -> str:
        """Return the ordinary command with `arguments` in the position of the usage line."""
        values = {"source": self.source.name, "usage": arguments}
        return fill_placeholders([self.language.manifest.command], values)[0]

    def read_notes(self) -> Mapping[str, str]:
        """Return, for each step, what differs in this language and why."""
        path = self.language.directory / "notes" / f"{self.exercise.name}.toml"
        return convert_record(read_toml(path), dict[str, str], path) if path.exists() else {}

    def read_supplied_files(self) -> dict[str, bytes]:
        """Return the course's copy of each module that this port uses as a library."""
        names = map(self.language.get_source_name, self.exercise.manifest.supplied)
        return {name: _read_source(self.language.directory / name) for name in names}

    def load_solution(self) -> Implementation:
        """Return the course's own implementation."""
        return Implementation(self, self.source.name, {self.source.name: _read_source(self.source)})

    def with_source(self, source: str | bytes) -> Implementation:
        """Return an implementation that is one file, named as the solution is."""
        content = source.encode() if isinstance(source, str) else source
        return Implementation(self, self.source.name, {self.source.name: content})


@dataclass(frozen=True)
class Implementation:
    """The course's solution, or a learner's submission.

    Args:
        port: The exercise and the language.
        entry: The key in `files` of the file that is run.
        files: Source files by relative POSIX path. Supplied modules are added when it is built.
        main: The name that `run` starts, such as a class. By default, the stem of `entry`.
        supplied_files: The supplied modules, where the learner's layout needs other paths.
    """

    port: Port
    entry: str
    files: Mapping[str, bytes]
    main: str = ""
    supplied_files: Mapping[str, bytes] | None = None

    @property
    def is_course_solution(self) -> bool:
        """Whether this is the course's own code, unchanged, which the runtimes may trust."""
        port = self.port
        is_in_course = port.language.directory.parent == port.exercise.course.reference.resolve()
        return is_in_course and port.exists and self == port.load_solution()

    def collect_sources(self) -> dict[str, bytes]:
        """Return `files` together with the course's copy of each supplied module."""
        return {**self.files, **(self.supplied_files or self.port.read_supplied_files())}

    def build_program(self) -> Program:
        """Return the files and commands that a runtime needs."""
        manifest = self.port.language.manifest
        sources = self.collect_sources()
        build, run, build_files = manifest.build, manifest.run, manifest.files
        for override in filter(self._matches_override, manifest.overrides):
            build, run = (*build, *override.build_options), override.run or run
            build_files = build_files | override.files
        return Program(
            self.port.id,
            manifest.toolchain,
            sources | {name: text.encode() for name, text in build_files.items()},
            self._fill_command(build, sources),
            self._fill_command(run, sources),
            manifest.out_of_memory,
            self.port.exercise.limits,
            language_directory=self.port.language.directory if self.is_course_solution else None,
        )

    def build_lint_program(self) -> Program:
        """Return the program with the language's lint command as its build."""
        manifest = self.port.language.manifest
        lint, toolchain = (
            self._fill_command(manifest.lint, self.collect_sources()),
            manifest.toolchain,
        )
        if manifest.lint_packages:
            toolchain = Toolchain(
                toolchain.image, lint[:1], (lint[0], "--version"), packages=manifest.lint_packages
            )
        program = self.build_program()
        return replace(program, toolchain=toolchain, build=lint, language_directory=None)

    def _matches_override(self, override: CommandOverride) -> bool:
        if override.path and re.search(override.path, self.entry):
            return True
        texts = (content.decode(errors="replace") for content in self.files.values())
        return bool(override.code) and any(re.search(override.code, text, re.M) for text in texts)

    def _fill_command(self, command: Sequence[str], sources: Iterable[str]) -> tuple[str, ...]:
        main = self.main or PurePosixPath(self.entry).stem
        values = {"source": _escape_path(self.entry), "main": main}
        modules = [name.upper().replace("-", "_") for name in self.port.exercise.manifest.supplied]
        words: list[str] = []
        for word in command:
            if word == "{sources}":
                words += map(_escape_path, sources)
            elif "{SUPPLIED}" in word:
                words += (word.replace("{SUPPLIED}", module) for module in modules)
            else:
                words += fill_placeholders([word], values)
        return tuple(words)


def normalize_source(content: bytes, fallback_encoding: str = "") -> bytes:
    """Return a source file as UTF-8 with no byte order mark, which every toolchain reads.

    Args:
        content: The file as an editor saved it.
        fallback_encoding: The encoding of content that is not UTF-8. By default it is kept as is.
    """
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace").encode()
    content = content.removeprefix(codecs.BOM_UTF8)
    try:
        content.decode()
    except UnicodeDecodeError:
        if fallback_encoding:
            return content.decode(fallback_encoding, errors="replace").encode()
    return content


def load_ports(exercise: Exercise, language_names: Sequence[str] = ()) -> list[Port]:
    """Return the exercise's ports in the languages named, or in all. The reference is first."""
    ports = (Port(exercise, each) for each in load_languages(exercise.course, language_names))
    return [port for port in ports if port.exists]


def load_port(exercise: Exercise, language_name: str) -> Port:
    """Return the exercise's port in one language, or raise UserError if there is none."""
    (language,) = load_languages(exercise.course, [language_name])
    return _require_port(Port(exercise, language))


def load_reference_port(exercise: Exercise) -> Port:
    """Return the port whose answers are the expected outputs."""
    exercise.course.require_solutions()
    return _require_port(Port(exercise, load_reference_language(exercise.course)))


def _require_port(port: Port) -> Port:
    if not port.exists:
        raise UserError(
            f"The exercise {port.exercise.name} has no {port.title} port.",
            f"Write {port.source}, or choose another language."
            if port.language.has_source_template
            else f"Put {{exercise}} into `source` in {port.language.directory / 'port.toml'}.",
        )
    return port


def _escape_path(path: str) -> str:
    """Return a relative path that no compiler takes for an option or a response file."""
    return f"./{path}" if path.startswith(("-", "@")) else path


def _read_source(path: Path) -> bytes:
    try:
        return normalize_source(path.read_bytes())
    except FileNotFoundError as error:
        raise UserError(f"{path} is missing.", "Write or restore that file.") from error
