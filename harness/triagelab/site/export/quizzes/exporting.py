"""Execute the pages that have quizzes or exercises, and write the exported files."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from triage_common.errors import UserError
from triage_common.files import require_replaceable, write_atomic
from triage_common.options import format_option
from triagelab.site.caching import InputTracker
from triagelab.site.cells.dependencies import DependencyFinder
from triagelab.site.cells.execution import CellExecutor
from triagelab.site.errors import SourceLocation
from triagelab.site.export.publish import MANIFEST
from triagelab.site.export.quizzes import formats
from triagelab.site.export.quizzes.extraction import (
    ExportRenderer,
    PageContent,
    has_exported_blocks,
)
from triagelab.site.helpers.port_runner import PortRunner
from triagelab.site.helpers.ports import PortsHelper
from triagelab.site.helpers.show import ShowHelper
from triagelab.site.page_builder import PageBuilder
from triagelab.site.parsing.outline import parse_outline
from triagelab.site.parsing.pages import find_data_files, load_pages
from triagelab.site.rendering.context import RenderContext
from triagelab.site.settings import Settings
from triagelab.site.theme.loading import locate_template_errors

CANVAS_FILE, MOODLE_FILE, SHEET_FILE = "canvas-quizzes.zip", "moodle-quizzes.xml", "exercises.html"


@dataclass(frozen=True)
class ExportReport:
    paths: list[Path]
    question_count: int
    exercise_count: int
    warnings: list[str]


def export_lessons(
    settings: Settings, report_progress: Callable[[str], None] = lambda _: None
) -> ExportReport:
    """Write the quizzes for Canvas and Moodle, and the sheet of exercises.

    Args:
        settings: Selects the pages and the output directory. With `instructor`, the quizzes in
            instructor blocks and pages are included. The sheet is the same in both editions.
        report_progress: Receives a line when slow work starts.
    """
    course, directory = settings.course, settings.output_directory
    _validate_output_directory(settings)
    runner = PortRunner(settings, report_progress)
    with runner.reuse_sessions():
        contents = list(_extract_contents(settings, runner, report_progress))
    quizzes = [content for content in contents if content.questions]
    exercises = [content for content in contents if content.exercises]
    files = {}
    if quizzes:
        files[CANVAS_FILE] = formats.format_canvas_package(course, quizzes)
        files[MOODLE_FILE] = formats.format_moodle_xml(course, quizzes)
    if exercises:
        files[SHEET_FILE] = formats.format_exercise_sheet(course, exercises)
    if not files:
        raise UserError(
            "The selected pages have no quiz and no exercise.",
            "Add a ::: quiz or ::: exercise block, or select other pages.",
        )
    for name, content in files.items():
        write_atomic(directory / name, content)
    return ExportReport(
        [directory / name for name in files],
        sum(len(content.questions) for content in quizzes),
        sum(len(content.exercises) for content in exercises),
        [
            f"{content.page.path.name}: question {question.number} has an image, "
            "which was exported as its alt text."
            for content in quizzes
            for question in content.questions
            if question.had_image
        ],
    )


def _validate_output_directory(settings: Settings) -> None:
    settings.validate_output_directory()
    directory = settings.output_directory.resolve()
    for ancestor in (directory, *directory.parents):
        if (ancestor / MANIFEST).exists():
            raise UserError(
                f"{ancestor} is a built site, and publishing it would publish the answers.",
                f"Choose a directory outside it with {format_option('out')}.",
            )
    for name in (CANVAS_FILE, MOODLE_FILE, SHEET_FILE):
        require_replaceable(
            directory / name,
            "an earlier export",
            lambda prefix: formats.SIGNATURE.encode() in prefix,
        )


def _extract_contents(
    settings: Settings, runner: PortRunner, report_progress: Callable[[str], None]
) -> Iterator[PageContent]:
    course, inputs = settings.course, InputTracker()
    page_set = load_pages(course, settings.only)
    executor = CellExecutor(DependencyFinder(course), inputs, settings.use_cache, report_progress)
    with locate_template_errors(course):
        builder = PageBuilder(settings, page_set, executor, runner, {})
    for page in page_set.selected:
        is_in_edition = settings.instructor or not page.instructor
        start = SourceLocation(page.path, page.body_line)
        if not (is_in_edition and has_exported_blocks(parse_outline(page.body, start))):
            continue
        executed = builder.execute(page)
        data_paths = find_data_files(course, page, instructor=settings.instructor)
        context = RenderContext(page, settings, builder.theme.parts, data_paths, inputs)
        show, ports = ShowHelper(context), PortsHelper(context, runner)
        helpers = {"show": show, "define": show.define, "ports": ports}
        renderer = ExportRenderer(
            context, executed.execution.results, helpers | {"course": builder.course_helper}
        )
        with locate_template_errors(course):
            renderer.render_page(executed.nodes)
        yield renderer.content
