"""The options of one build."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from triage_common.errors import UserError
from triage_common.options import format_option
from triagelab.course import Course


@dataclass(frozen=True)
class Settings:
    """What to build.

    Args:
        course: The course whose lessons are built.
        out: The output directory, or None for the default.
        instructor: Include teaching notes and keys.
        only: Names or numbers of the pages to build. Empty builds all.
        runtime: Where ports run.
        use_cache: False executes every cell and port again.
        withhold: Exercises whose solutions are omitted, besides those in course.toml.
    """

    course: Course
    out: Path | None = None
    instructor: bool = False
    only: Sequence[str] = ()
    runtime: str = "auto"
    use_cache: bool = True
    withhold: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.course.manifest.student:
            raise UserError(
                f"{self.course.root} is a student edition, which has no lessons to build.",
                "Read them on your instructor's site.",
            )

    @property
    def output_directory(self) -> Path:
        """By default under the course's root or, for the installed course, the working one."""
        parent = Path.cwd() if self.course.is_packaged else self.course.root
        # A partial build must not replace the whole site.
        name = ("draft" if self.only else "site") + ("-instructor" if self.instructor else "")
        return self.out or parent / "build" / name

    @property
    def withheld_exercises(self) -> list[str]:
        """The key in course.toml applies to the learner edition only."""
        configured = () if self.instructor else self.course.manifest.withhold
        return sorted({name.lower() for name in (*configured, *self.withhold)})

    def validate_output_directory(self) -> None:
        """Raise UserError if the output directory is a file, or is among the build's inputs."""
        course, directory = self.course, self.output_directory.resolve()
        next_step = f"Choose another directory with {format_option('out')}."
        for source in (course.lessons, course.reference, course.expected):
            if directory.is_relative_to(source.resolve()):
                raise UserError(f"{directory} is part of the course.", next_step)
        if directory.is_file():
            raise UserError(f"{directory} is a file.", next_step)
