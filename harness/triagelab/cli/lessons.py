"""`triagelab lessons`: build the site, preview it while editing, export quizzes, start a lesson."""

from pathlib import Path
from typing import Annotated

import typer

from triage_common import console
from triagelab.cli.options import CourseDir, RuntimeChoice
from triagelab.course import find_course
from triagelab.execution.runner import Runtime

app = console.create_app(
    "Build the lesson site, preview it, export its quizzes, or start a new lesson."
)

Out = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="Where the site goes.",
        show_default="build/site; build/site-instructor; with --only, build/draft",
    ),
]
Instructor = Annotated[
    bool, typer.Option("--instructor", help="Add teaching notes, timings and assignment keys.")
]
Only = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME", help="Build this page alone, such as split-data or 03. Repeatable."
    ),
]
Withhold = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Leave out this exercise's solutions. Repeatable."),
]


@app.command()
def build(
    out: Out = None,
    instructor: Instructor = False,
    only: Only = None,
    withhold: Withhold = None,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Run everything again.")] = False,
    runtime: RuntimeChoice = Runtime.AUTO,
    course: CourseDir = None,
) -> None:
    """Run the lessons' code and write the site."""
    from triagelab.site.build import build_site
    from triagelab.site.settings import Settings

    settings = Settings(
        find_course(course), out, instructor, only or (), runtime, not no_cache, withhold or ()
    )
    report = build_site(settings, _print_progress)
    print(f"{report}\nOpen {report.first_page.resolve().as_uri()}")


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 8000,
    out: Out = None,
    instructor: Instructor = False,
    only: Only = None,
    withhold: Withhold = None,
    runtime: RuntimeChoice = Runtime.AUTO,
    course: CourseDir = None,
) -> None:
    """Preview the site on this machine. Saving a file rebuilds it and reloads the browser."""
    from triagelab.site.serve import serve_site
    from triagelab.site.settings import Settings

    serve_site(
        Settings(
            find_course(course), out, instructor, only or (), runtime, withhold=withhold or ()
        ),
        port,
        report_url=lambda url: print(f"Serving {url} until Ctrl-C", flush=True),
        report_progress=_print_progress,
        report_error=lambda message: console.err.print(message, style="red", soft_wrap=True),
    )


@app.command()
def export(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the files go.")] = Path(
        "build/export"
    ),
    instructor: Annotated[
        bool, typer.Option("--instructor", help="Add the quizzes in instructor blocks and pages.")
    ] = False,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Export this page alone, by name or number. Repeatable."),
    ] = None,
    runtime: RuntimeChoice = Runtime.AUTO,
    course: CourseDir = None,
) -> None:
    """Write the quizzes for Canvas and Moodle, and a printable sheet of the exercises."""
    from triagelab.site.export.quizzes.exporting import export_lessons
    from triagelab.site.settings import Settings

    settings = Settings(find_course(course), out, instructor, only or (), runtime)
    report = export_lessons(settings, _print_progress)
    for warning in report.warnings:
        console.err.print(warning, style="yellow", soft_wrap=True)
    print(f"questions={report.question_count} exercises={report.exercise_count}")
    for path in report.paths:
        print(f"Wrote {path}")


@app.command()
def new(
    title: Annotated[str, typer.Argument(help="The lesson's title, in quotes.")],
    course: CourseDir = None,
) -> None:
    """Start the next lesson from a small working example."""
    from triagelab.site.scaffold import create_lesson

    path = create_lesson(find_course(course), title)
    print(f"Wrote {path}\nPreview it with: triagelab lessons serve --only {path.stem}")


def _print_progress(message: str) -> None:
    console.err.print(message, style="dim")
