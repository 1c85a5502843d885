"""Options that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from triage_common.errors import UserError
from triagelab.course import Course
from triagelab.course.exercises import load_exercises
from triagelab.course.ports import Implementation, load_ports
from triagelab.execution.runner import Runtime

CourseDir = Annotated[
    Path | None,
    typer.Option(
        "--course",
        metavar="DIR",
        help="The course directory. Default: the one at or above here, else the installed copy.",
    ),
]
RuntimeChoice = Annotated[
    Runtime,
    typer.Option(
        "--runtime",
        envvar="TRIAGELAB_RUNTIME",
        help="Where ports run. auto is Docker if it works, else local toolchains.",
    ),
]
Languages = Annotated[
    list[str] | None, typer.Argument(metavar="[LANGUAGE]...", help="Default: all of them.")
]
PortPath = Annotated[
    Path | None,
    typer.Option("--port", metavar="DIR", help="Your own port, instead of the course's."),
]
ExerciseName = Annotated[
    str | None, typer.Option("--exercise", metavar="NAME", help="Default: the course's first.")
]
ExerciseNames = Annotated[
    list[str] | None,
    typer.Option("--exercise", metavar="NAME", help="Repeatable. Default: every exercise."),
]


def select_implementations(
    course: Course,
    exercise_names: Sequence[str],
    language_names: Sequence[str],
    port_path: Path | None,
) -> list[Implementation]:
    """Return the course's solutions for these names or, given --port, the learner's own."""
    if port_path:
        from triagelab.starters.discovery import load_submission

        if len(exercise_names) > 1:
            raise UserError("--port holds one exercise.", "Give --exercise at most once.")
        return [
            load_submission(course, port_path, next(iter(exercise_names), None), language_names)
        ]
    course.require_solutions()
    exercises = load_exercises(course, exercise_names)
    ports = [port for exercise in exercises for port in load_ports(exercise, language_names)]
    if not ports:
        raise UserError(
            f"The exercise {exercises[0].name} has no port in "
            f"{', '.join(language_names) or 'any language'}.",
            f"Add its source file to a language's directory in {course.reference}.",
        )
    return [port.load_solution() for port in ports]
