"""`ports.exercise(NAME)`: show one exercise's code, runs and assignment, in each language."""

import csv
import io
import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from markupsafe import Markup

from triage_common.cache import compute_digest
from triage_common.errors import UserError
from triagelab.checking.check import CheckReport
from triagelab.checking.verdicts import get_answer
from triagelab.course.cases import load_cases
from triagelab.course.exercises import Exercise
from triagelab.course.ports import Port, load_port, load_ports
from triagelab.site.editor import widgets
from triagelab.site.helpers.comparison import render_comparison, render_whole_ports
from triagelab.site.helpers.matrix import render_matrix
from triagelab.site.helpers.playground import render_playground
from triagelab.site.helpers.port_runner import PortRunner
from triagelab.site.helpers.results import InlineFile, InputFile, RunResult
from triagelab.site.helpers.steps import (
    build_job,
    find_solution_steps,
    list_exercise_paths,
    read_solution,
    read_steps,
)
from triagelab.site.helpers.variants import Variant, load_variant
from triagelab.site.rendering.context import RenderContext
from triagelab.site.rendering.fragments import Fragment, format_fence, truncate_lines
from triagelab.site.rendering.solutions import is_withheld, render_solution, render_withheld_notice


class ExerciseHelper:
    """The public methods are named as docs/lesson-reference.md shows them."""

    def __init__(self, exercise: Exercise, context: RenderContext, runner: PortRunner) -> None:
        self.name, self.title = exercise.name, exercise.manifest.title
        self._exercise, self._context, self._runner = exercise, context, runner
        self._parts = context.parts
        context.add_dependencies(*list_exercise_paths(exercise))

    @property
    def languages(self) -> list[str]:
        """The titles of the languages that have a port."""
        return [port.title for port in load_ports(self._exercise)]

    @property
    def case_count(self) -> int:
        """The number of cases that every port passed."""
        return len(self._check().ports[0].results)

    def step(self, *names: str) -> Fragment:
        """Show the steps in `names`, or all, in language tabs. A learner's step is folded."""
        ports = self._get_checked_ports()
        panels = [
            (port, "\n\n".join(step.code for step in read_steps(port, names)))
            if names
            else (port, read_solution(port))
            for port in ports
        ]

        def render_tabs() -> Fragment:
            reference, code = panels[0]
            markdown = format_fence(code, reference.language.manifest.lexer)
            html = self._parts.steps(panels, names)
            if not names:
                html += Markup(render_whole_ports(self._context, ports).html)
            return Fragment(html, markdown)

        if names and find_solution_steps(self._exercise).isdisjoint(names):
            return render_tabs()
        return render_solution(self._context, self.name, render_tabs, ", ".join(names))

    def run(
        self,
        *inputs: str | InputFile | RunResult,
        arguments: Sequence[object] = (),
        save_as: str = "",
        max_lines: int | None = 30,
        fails: bool = False,
    ) -> RunResult:
        """Run every port once. They must agree, within the exercise's tolerance.

        Args:
            *inputs: For each input of the exercise: the name of one of the page's data files, a
                `ports.file`, or the result of another run.
            arguments: What follows the input files on the command line.
            save_as: The file to which the command that is shown redirects its output.
            max_lines: The number of output lines to show, or None for all.
            fails: Require the ports to report an error instead of succeeding.
        """
        files = [self._resolve_input(entry) for entry in inputs]
        words = [arguments] if isinstance(arguments, str) else [*map(str, arguments)]
        job = build_job(self._exercise, [file.content for file in files], words)
        ports = self._get_checked_ports()
        runs = self._runner.run_jobs([port.load_solution() for port in ports], [job])
        expected = get_answer(runs[0].outcomes[0])
        names = ", ".join(file.name for file in files) or "these arguments"
        panels = []
        for port, run in zip(ports, runs, strict=True):
            answer = get_answer(run.outcomes[0])
            if not (answer and answer.matches(expected, self._exercise.manifest.tolerance)):
                paths = shlex.join(str(file.path or file.name) for file in files)
                raise UserError(
                    f"The ports of {self.name} disagree on {names}: "
                    f"{port.title} {'differs' if answer else 'crashed or exceeded a limit'}.",
                    f"See how with: triagelab compare {paths} --exercise {self.name}",
                )
            command = _format_command(port, files, words, save_as)
            panels.append((port, command, run.environment, truncate_lines(answer.text, max_lines)))
        assert expected  # The reference's answer was the first to be checked.
        if expected.exit_code and not fails:
            raise UserError(
                f"The ports refuse {names} with {expected.error.strip()}",
                f"Correct the input as {self._exercise.spec} describes, or pass fails=true.",
            )
        if fails and not expected.exit_code:
            raise UserError(f"The ports accept {names}.", "Remove fails=true.")

        def render_runs() -> Fragment:
            """Called only if the page shows the run, so a hidden run publishes no input."""
            urls = {
                file.name: self._publish_input(file)
                for file in files
                if isinstance(file, InlineFile)
            }
            html = self._parts.runs(panels, save_as) + self._parts.run_inputs(urls)
            return Fragment(html, format_fence(panels[0][-1]))

        return RunResult(expected, save_as or f"{self.name}-output.txt", render_runs)

    def variant(self, name: str) -> Variant:
        """Return the ports with the steps in lessons/variants/`name`.toml substituted."""
        self._context.executed_exercises.add(self.name)
        return load_variant(name, self._exercise, self._context, self._runner)

    def assignment(self) -> Fragment:
        """Show a link to the editor, and the commands that start and check a learner's port."""
        directory, panels = f"my-{self.name}", []
        for port in load_ports(self._exercise):
            start = f"triagelab start {port.language.name} {directory} --exercise {self.name}"
            panels.append((port, start, f"triagelab check --port {directory}"))
        case_count = len(load_cases(self._exercise))
        anchor = self._context.create_anchor(f"assignment {self.name}")
        editor_url = widgets.request_editor_if_runnable(self._context, self._exercise)
        html = self._parts.assignment(
            self._exercise, anchor, directory, panels, case_count, editor_url
        )
        starts = "\n".join(f"{start}  # {port.title}" for port, start, _ in panels)
        markdown = (
            f"**Assignment: {self.title}.** In a terminal, run the line for your language.\n\n"
            f"{format_fence(starts, 'shell')}\n\n"
            f"Then check your program against the {case_count} cases with `{panels[0][2]}`."
        )
        return Fragment(html, markdown)

    def editor_link(self, text: str = "Open the editor") -> Fragment:
        """Link to the page on which a reader writes and checks this exercise."""
        return widgets.render_editor_link(self._context, self._exercise, text)

    def live_router(
        self, name: str, model: str | InputFile | RunResult, examples: Sequence[str] = ()
    ) -> Fragment:
        """Show a form that routes the reader's text with a port, in the browser.

        Args:
            name: The port's language.
            model: The exercise's first input, in any form that `run` takes.
            examples: Texts that the reader can choose. Every port must route them alike.
        """
        if notice := widgets.render_withheld_router(self._context, self._exercise):
            return notice
        examples = [examples] if isinstance(examples, str) else examples
        table = io.StringIO()
        csv.writer(table).writerows([text] for text in ("text", *examples))
        self.run(model, InputFile("examples.csv", table.getvalue().encode()))
        port, content = load_port(self._exercise, name), self._resolve_input(model).content
        return widgets.render_live_router(self._context, port, content, examples)

    def compare(self) -> Fragment:
        """Show any two ports side by side, step by step, and offer each port whole."""
        return render_comparison(self._context, self._get_checked_ports())

    def matrix(self) -> Fragment:
        """Show every case against every port. Each cell opens the input and the output."""
        return render_matrix(self._context, self._check().ports)

    def playground(self, name: str, examples: Mapping[str, str]) -> Fragment:
        """Show a form that runs a port in the browser.

        Args:
            name: The port's language.
            examples: Names of the page's data files, by button title.
        """
        if is_withheld(self._context, self.name):  # The page would load the port's source.
            return render_withheld_notice(self._context, self.name)
        self._check()
        return render_playground(self._context, load_port(self._exercise, name), examples)

    def _check(self) -> CheckReport:
        self._context.executed_exercises.add(self.name)
        return self._runner.check_exercise(self._exercise)

    def _get_checked_ports(self) -> list[Port]:
        return [result.port for result in self._check().ports]

    def _publish_input(self, file: InputFile) -> str:
        """Add `file` to the site, and return a URL that no other file of the same name has."""
        url = f"data/{compute_digest(file.content)[:10]}/{Path(file.name).name}"
        self._context.assets[url] = file.content
        return url

    def _resolve_input(self, entry: str | InputFile | RunResult) -> InputFile:
        if isinstance(entry, RunResult):
            return InputFile(entry.file_name, entry.text.encode())
        if isinstance(entry, InputFile):
            return entry
        if "\n" in entry:
            raise UserError("A run takes file names, not text.", "Pass ports.file(NAME, TEXT).")
        path = self._context.get_data_path(entry)
        return InputFile(entry, path.read_bytes(), path)


def _format_command(
    port: Port, files: Sequence[InputFile], arguments: Sequence[str], save_as: str
) -> str:
    paths = [
        Path(os.path.relpath(file.path, port.source.parent)).as_posix() if file.path else file.name
        for file in files
    ]
    command = port.format_command(shlex.join([*paths, *arguments]))
    return f"{command} > {shlex.quote(save_as)}" if save_as else command
