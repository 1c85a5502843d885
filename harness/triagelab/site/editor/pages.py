"""Build the editor page of each exercise that a lesson links to, and the files that it loads."""

import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from markupsafe import Markup

from triage_common.cache import compute_digest
from triagelab.course.exercises import Exercise
from triagelab.course.ports import Port, load_ports
from triagelab.site.caching import InputTracker
from triagelab.site.editor.bundles import has_browser_runtime
from triagelab.site.editor.resources import (
    add_file,
    add_resource,
    load_template,
)
from triagelab.site.editor.shared_files import SharedFiles
from triagelab.site.editor.suite import build_suite, find_lesson_page
from triagelab.site.editor.widgets import find_withheld_module, get_editor_url
from triagelab.site.page_builder import PageBuilder
from triagelab.site.parsing.pages import Page
from triagelab.site.rendering.context import RenderContext
from triagelab.site.rendering.fragments import escape_markdown
from triagelab.site.rendering.markdown import MarkdownConverter
from triagelab.starters.files import (
    build_library_files,
    build_starter_files,
    build_starter_source,
    read_support_files,
)


@dataclass(frozen=True)
class Panel:
    """One language on an editor page. Without a `runtime`, `unavailable_reason` says why."""

    port: Port
    runtime: Mapping[str, object] | None
    unavailable_reason: str
    starter_url: str = ""
    supplied_modules: Mapping[str, str] = field(default_factory=dict)
    documented_modules: Mapping[str, str] = field(default_factory=dict)


class EditorBuilder:
    """Builds the editor pages of one site, which load the `shared` files."""

    def __init__(self, page_builder: PageBuilder, shared: SharedFiles) -> None:
        self._settings, self._theme = page_builder.settings, page_builder.theme
        self._course_helper, self._shared = page_builder.course_helper, shared
        self._files: dict[str, bytes | Path] = {}

    def build_files(self, exercises: Sequence[Exercise]) -> dict[str, bytes | Path]:
        """Return the page, cases and starters of each of `exercises`, by URL."""
        for exercise in exercises:
            self._files[get_editor_url(exercise)] = self._render_page(exercise).encode()
        return self._files

    def _render_page(self, exercise: Exercise) -> str:
        pages = self._course_helper.pages
        page = _create_page(exercise, pages)
        panels = [self._build_panel(port) for port in load_ports(exercise)]
        suite = build_suite(exercise, pages) | {
            "suppliedFiles": {
                panel.port.language.name: panel.supplied_modules
                for panel in panels
                if panel.runtime
            }
        }
        context = RenderContext(page, self._settings, self._theme.parts, {}, InputTracker())
        context.scripts += self._shared.script_urls
        body = load_template("editor.html").render(
            exercise=exercise,
            panels=panels,
            specs=_render_specs(panels[0].port, context),
            parts=self._theme.parts,
            has_code_editor=self._shared.has_code_editor,
            licences_url=self._shared.licences_url,
            data={
                "exercise": exercise.name,
                "suiteUrl": add_resource(self._files, f"{exercise.name}/suite.js", suite),
                "ports": [*map(_describe_port, panels)],
            },
        )
        return self._theme.layout.render(
            page=page,
            body=Markup(body),
            context=context,
            notebook="",
            course=self._course_helper,
            instructor=self._settings.instructor,
        )

    def _build_panel(self, port: Port) -> Panel:
        exercise, language = port.exercise, port.language
        next_step = "Write it here, then download it and check it on your own machine."
        if module := find_withheld_module(self._settings, exercise.manifest.supplied):
            reason = (
                f"This exercise cannot run here: it uses the solution of the {module} exercise, "
                "which this edition leaves out."
            )
            return Panel(port, None, f"{reason} {next_step}")
        if has_browser_runtime(language):
            runtime = self._shared.runtimes.get(language.name)
            reason = f"This site was built offline, without the {port.title} runtime."
        else:
            runtime, reason = None, f"{port.title} does not run in a browser."
        modules = {name: content.decode() for name, content in build_library_files(port).items()}
        solutions = {
            language.get_source_name(path.name) for path in exercise.course.exercises.iterdir()
        }
        archive_name = f"{exercise.name}/{exercise.name}-{language.name}.zip"
        return Panel(
            port,
            runtime,
            f"{reason} {next_step}",
            add_file(self._files, archive_name, _archive_starter(port)),
            modules,
            {name: source for name, source in modules.items() if name not in solutions},
        )


def _create_page(exercise: Exercise, pages: Sequence[Page]) -> Page:
    steps = ", ".join(f"`{step}`" for step in exercise.manifest.learner_steps)
    summary = "Write the functions marked TODO" + (f", in this order: {steps}." if steps else ".")
    if lesson := find_lesson_page(exercise, exercise.manifest.lesson, pages):
        summary += f" The lesson is [{escape_markdown(lesson.title)}]({lesson.url})."
    return Page(
        exercise.manifest.title,
        summary,
        layout="wide",
        path=Path(get_editor_url(exercise)).with_suffix(".md"),
        text="",
        body_line=1,
        number=None,
    )


def _describe_port(panel: Panel) -> dict[str, object]:
    port, starter = panel.port, build_starter_source(panel.port)
    return {
        "language": port.language.name,
        "title": port.title,
        "lexer": port.language.manifest.lexer,
        "fileName": port.source.name,
        "starter": starter,
        "starterDigest": compute_digest(starter),
        "indent": min(re.findall(r"(?m)^(\t+|(?:  )+)\S", starter), key=len, default="    "),
        "runtime": panel.runtime,
        "unavailableReason": panel.unavailable_reason,
    }


def _render_specs(port: Port, context: RenderContext) -> dict[str, Markup]:
    """Return the specs that a starter has, the exercise's own first, with headings from h3 down."""
    files = read_support_files(port)
    names = [name for name in files if name.endswith(".md")]
    specs = {}
    for name in sorted(names, key=lambda name: name != port.exercise.spec.name):
        text = re.sub(r"\A# .*\n", "", files[name].decode("utf-8-sig"))
        html = str(MarkdownConverter(context).to_html(text))
        # A spec's relative links lead to files of the course, which a site does not have.
        html = re.sub(r'<a href="(?!\w+:|#)[^>]*>(.*?)</a>', r"\1", html, flags=re.DOTALL)
        specs[name] = Markup(re.sub(r"(</?h)([1-5])\b", lambda m: f"{m[1]}{int(m[2]) + 1}", html))
    return specs


def _archive_starter(port: Port) -> bytes:
    """Return what `triagelab start` writes, as a zip file that is the same in every build."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in build_starter_files(port).items():
            entry = zipfile.ZipInfo(f"my-{port.exercise.name}/{name}")
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
