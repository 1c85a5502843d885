"""A language is a directory with a port.toml: a toolchain, and templates for its commands."""

import codecs
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from triage_common.errors import UserError
from triage_common.records import convert_record, read_toml
from triagelab.course.exercises import require_patterns
from triagelab.course.location import Course, OutdatedCourseError, list_source_directories
from triagelab.execution.model import Toolchain, fill_placeholders


class DiscoveryRules(Struct, frozen=True, forbid_unknown_fields=True):
    """port.toml's [discovery]: how to recognise a program among a learner's files.

    The patterns are regular expressions, in which ^ and $ match at each line.
    """

    suffixes: tuple[str, ...] = ()
    project_files: tuple[str, ...] = ()
    dependency_directories: tuple[str, ...] = ()
    index_stem: str = ""
    fallback_encoding: str = ""
    starter_digests: tuple[str, ...] = ()
    namespace_template: str = ""
    ignored: str = ""
    comments: str = ""
    strings: str = ""
    entry: str = ""
    arguments: str = ""
    imports: str = ""
    declaration: str = ""
    always_compiled: str = ""
    namespace: str = ""
    file_name: str = ""

    def __post_init__(self) -> None:
        require_patterns(self.ignored, self.comments, self.strings, self.entry, self.arguments)
        require_patterns(self.imports, self.always_compiled)
        for pattern in filter(None, [self.declaration, self.namespace, self.file_name]):
            require_patterns(pattern)
            if re.compile(pattern).groups != 1:
                raise ValueError(f"{pattern!r} must have exactly one group, for the name")
        try:
            codecs.lookup(self.fallback_encoding or "utf-8")
        except LookupError as error:
            raise ValueError(str(error)) from error


class CommandOverride(Struct, frozen=True, forbid_unknown_fields=True):
    """Commands for a submission whose entry path matches `path`, or whose source matches `code`."""

    path: str = ""
    code: str = ""
    build_options: tuple[str, ...] = ()
    run: tuple[str, ...] = ()
    files: dict[str, str] = {}

    def __post_init__(self) -> None:
        require_patterns(self.path, self.code)


class LanguageManifest(Struct, frozen=True, forbid_unknown_fields=True):
    """The keys of port.toml, which docs/language-reference.md describes."""

    title: str
    source: str
    run: Annotated[tuple[str, ...], Meta(min_length=1)]
    toolchain: Toolchain
    build: tuple[str, ...] = ()
    lint: tuple[str, ...] = ()
    lint_packages: tuple[str, ...] = ()
    command: str = ""
    lexer: str = "text"
    reference: bool = False
    out_of_memory: str = ""
    companions: tuple[str, ...] = ()
    files: dict[str, str] = {}
    discovery: DiscoveryRules = DiscoveryRules()
    overrides: tuple[CommandOverride, ...] = ()

    def __post_init__(self) -> None:
        require_patterns(self.out_of_memory)


@dataclass(frozen=True)
class Language:
    directory: Path
    manifest: LanguageManifest

    @property
    def name(self) -> str:
        return self.directory.name

    @property
    def title(self) -> str:
        return self.manifest.title

    @property
    def suffix(self) -> str:
        return Path(self.manifest.source).suffix

    @property
    def suffixes(self) -> tuple[str, ...]:
        """Every suffix that a learner's source file may have."""
        return (self.suffix, *self.manifest.discovery.suffixes)

    @property
    def has_source_template(self) -> bool:
        """False if `source` is one fixed name, which then implements the default exercise."""
        return self.get_source_name("a") != self.get_source_name("b")

    def get_source_name(self, module: str) -> str:
        """Return the file name of an exercise or a supplied module, such as WordCount.java."""
        words = module.split("-")
        names = {"exercise": "_".join(words), "Exercise": "".join(map(str.capitalize, words))}
        return fill_placeholders([self.manifest.source], names)[0]


def load_language(directory: Path) -> Language:
    """Return the language that `directory`/port.toml describes."""
    path = directory / "port.toml"
    table = read_toml(path)
    if outdated_keys := sorted(table.keys() & {"notes", "starter"}):
        raise OutdatedCourseError(
            f"{path} has [{outdated_keys[0]}], from format version 1.",
            f"Migrate it with: triagelab upgrade {shlex.quote(str(directory))}",
        )
    return Language(directory.resolve(), convert_record(table, LanguageManifest, path))


def load_languages(course: Course, names: Sequence[str] = ()) -> list[Language]:
    """Return `course`'s languages in `names`, by directory or title, or all, reference first."""
    directories = list_source_directories(course.reference)
    languages = [load_language(path) for path in directories if path != course.exercises]
    languages.sort(key=lambda language: not language.manifest.reference)
    known = {language.title.lower(): language for language in languages}
    known |= {language.name.lower(): language for language in languages}
    if unknown := [name for name in names if name.lower() not in known]:
        raise UserError(
            f"There is no language called {unknown[0]}.",
            f"Choose from: {', '.join(language.name for language in languages)}.",
        )
    selected = {known[name.lower()].name for name in names}
    return [language for language in languages if language.name in selected or not names]


def load_reference_language(course: Course) -> Language:
    """Return the language whose ports define the expected outputs."""
    references = [language for language in load_languages(course) if language.manifest.reference]
    if len(references) != 1:
        raise UserError(
            f"{len(references)} languages in {course.reference} are marked as the reference.",
            "Put `reference = true` in exactly one port.toml.",
        )
    return references[0]
