"""An exercise is a directory with a spec, cases and an exercise.toml."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from triage_common.errors import UserError
from triage_common.records import read_record
from triagelab.course.location import Course, list_source_directories
from triagelab.execution.model import MEGABYTE, Limits

NAME_PATTERN = r"[a-z][a-z0-9]*(?:-[a-z0-9]+)*"


class Input(Struct, frozen=True, forbid_unknown_fields=True):
    """An input file: its `name` in the usage line, and the `file` name that a program gets.

    `columns` are those that the program reads from a table of tickets, if it does not audit it.
    """

    name: str
    file: Annotated[str, Meta(pattern=r"^\w[\w-]*(\.\w+)?$")]
    format: Literal["bytes", "tickets"] = "bytes"
    columns: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.columns and (self.format != "tickets" or len({*self.columns} - {"label"}) != 1):
            raise ValueError('columns needs format = "tickets", and one name other than "label"')


class HintRule(Struct, frozen=True, forbid_unknown_fields=True):
    """A hint for failures whose first differing lines match `expected` and `actual`."""

    hint: str
    expected: str = ""
    actual: str = ""
    sections: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require_patterns(self.expected, self.actual)


class ExerciseManifest(Struct, frozen=True, forbid_unknown_fields=True):
    """The keys of exercise.toml, which docs/exercises.md describes."""

    title: str
    usage: str
    tiers: dict[str, Annotated[float, Meta(ge=0, le=1e9)]]
    inputs: tuple[Input, ...] = ()
    lesson: int | str = ""
    supplied: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()
    learner_steps: tuple[str, ...] = ()
    library_steps: tuple[str, ...] = ()
    trailing_arguments: str = ""
    tolerance: Annotated[float, Meta(ge=0)] = 0
    cpu_seconds: Annotated[int, Meta(ge=1, le=600)] = Limits.cpu_seconds
    output_megabytes: Annotated[int, Meta(ge=1, le=256)] = Limits.output_bytes // MEGABYTE
    hints: tuple[HintRule, ...] = ()

    def __post_init__(self) -> None:
        for key in ("learner_steps", "library_steps"):
            if unknown := [step for step in getattr(self, key) if step not in self.steps]:
                raise ValueError(f"{key} has {unknown[0]!r}, which is not in steps")
        if len({entry.file.lower() for entry in self.inputs}) < len(self.inputs):
            raise ValueError("two inputs have the same file name")


@dataclass(frozen=True)
class Exercise:
    """`is_default` marks the course's first exercise, which commands use when none is named."""

    course: Course
    name: str
    manifest: ExerciseManifest
    is_default: bool = False

    @property
    def directory(self) -> Path:
        return self.course.exercises / self.name

    @property
    def spec(self) -> Path:
        return self.directory / "SPEC.md"

    @property
    def cases(self) -> Path:
        return self.directory / "cases"

    @property
    def expected(self) -> Path:
        return self.course.expected / self.name

    @property
    def input_files(self) -> tuple[str, ...]:
        """The names of the input files, which are also a program's first arguments."""
        return tuple(entry.file for entry in self.manifest.inputs)

    @property
    def limits(self) -> Limits:
        cpu_seconds = self.manifest.cpu_seconds
        return Limits(
            cpu_seconds=cpu_seconds,
            wall_seconds=Limits.wall_seconds + 5 * max(cpu_seconds - Limits.cpu_seconds, 0),
            output_bytes=self.manifest.output_megabytes * MEGABYTE,
        )


def load_exercises(course: Course, names: Sequence[str] = ()) -> list[Exercise]:
    """Return the exercises in `names`, or all of them: course.toml's first, then by name."""
    order = course.manifest.exercises
    available = [path.name for path in list_source_directories(course.exercises)]
    available.sort(key=lambda name: order.index(name) if name in order else len(order))
    if not available:
        raise UserError(
            f"There are no exercises in {course.exercises}.",
            "Add one with `triagelab exercise new NAME`.",
        )
    if unknown := [name for name in names if name.lower() not in available]:
        raise UserError(
            f"There is no exercise called {unknown[0]}.", f"Choose from: {', '.join(available)}."
        )
    selected = {name.lower() for name in names} or set(available)
    return [
        replace(_read_exercise(course, name), is_default=name == available[0])
        for name in available
        if name in selected
    ]


def load_exercise(course: Course, name: str | None = None) -> Exercise:
    """Return the exercise called `name`, or the course's default."""
    return load_exercises(course, [name] if name else ())[0]


def require_patterns(*patterns: str) -> None:
    """Raise ValueError, which msgspec reports with the key, for an invalid regular expression."""
    for pattern in patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"{pattern!r} is not a regular expression: {error}") from error


def _read_exercise(course: Course, name: str) -> Exercise:
    directory = course.exercises / name
    if not re.fullmatch(NAME_PATTERN, name):
        raise UserError(
            f"{directory} is not a valid exercise name.",
            "Rename it with lower-case letters, digits and hyphens, starting with a letter.",
        )
    return Exercise(course, name, read_record(directory / "exercise.toml", ExerciseManifest))
