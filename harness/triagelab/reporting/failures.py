"""Print why a case or a port failed."""

from collections.abc import Iterable

from rich.text import Text

from triage_common.console import out
from triagelab.checking.check import CaseResult, CheckReport, PortResult
from triagelab.checking.diff import escape_invisible, format_arguments, format_excerpt
from triagelab.checking.hints import choose_hint, get_unwritten_task
from triagelab.checking.verdicts import Verdict
from triagelab.course.ports import Port
from triagelab.execution.model import Job
from triagelab.reporting.evidence import describe_failure


def format_port(port: Port) -> str:
    """Return "Java" for the default exercise, and "Java (split)" for another."""
    return port.title if port.exercise.is_default else f"{port.title} ({port.exercise.name})"


def get_color(verdict: Verdict) -> str:
    """Return the Rich colour of `verdict`."""
    return {Verdict.PASSED: "green", Verdict.COULD_NOT_RUN: "yellow"}.get(verdict, "red")


def print_failure(port: PortResult, result: CaseResult) -> None:
    """Print one failed case: its rule, its input, the evidence and the usual cause."""
    case, verdict = result.case, result.verdict
    out.print(Text(f"{format_port(port.port)}, {case.id}: {verdict}", "bold red"), soft_wrap=True)
    if task := get_unwritten_task(result):  # The case's rule and input are not the cause.
        out.print(f"  Next to do: {task}. The starter marks it TODO.", soft_wrap=True)
        return
    out.print(f"  Rule: {case.rule}", soft_wrap=True)
    print_job(case.job)
    evidence = describe_failure(port.port, verdict, port.run, result.outcome, result.expected)
    print_evidence(verdict, evidence)
    out.print(f"  Usual cause: {choose_hint(port.port.exercise, result).text}", soft_wrap=True)


def print_stale_files(report: CheckReport) -> None:
    """Print each expected output that is out of date in `report`."""
    for name, problem in report.stale.items():
        line = f"expected_outputs/{escape_invisible(name)} is {problem}"
        out.print(Text(line, "red"), soft_wrap=True)
    if report.stale:
        out.print("If you meant to change the reference or the cases, run `triagelab expected`.\n")


def print_start_failure(port: PortResult) -> None:
    """Print why a port ran none of its cases, if that is so."""
    if not any(port.run.outcomes):
        style = f"bold {get_color(port.verdict)}"
        out.print(Text(f"{format_port(port.port)}: {port.verdict}", style))
        print_lines(describe_failure(port.port, port.verdict, port.run, None, None), is_diff=False)
        out.print()


def print_job(job: Job) -> None:
    """Print the arguments of `job`, and the start of each input."""
    out.print(f"  Arguments: {format_arguments(job.args)}", soft_wrap=True)
    for name, content in job.files.items():
        title = "Input" if len(job.files) == 1 else f"Input {name}"
        out.print(f"  {title}:" if content else f"  {title}: an empty file")
        lines = format_excerpt(content.decode(errors="surrogateescape"), max_lines=10)
        print_lines(lines, is_diff=False)


def print_evidence(verdict: Verdict, lines: Iterable[str]) -> None:
    """Print `lines`, from `describe_failure`, under the heading for `verdict`."""
    is_diff = verdict == Verdict.WRONG_ANSWER
    out.print("  Difference (- expected, + actual):" if is_diff else "  What happened:")
    print_lines(lines, is_diff=is_diff)


def print_lines(lines: Iterable[str], *, is_diff: bool) -> None:
    """Print indented lines whose invisible characters are already escaped."""
    for line in lines:
        style = {"- ": "red", "+ ": "green"}.get(line[:2], "") if is_diff else ""
        out.print(Text(f"    {line}", style), soft_wrap=True)
