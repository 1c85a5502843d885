"""`ticket-router audit`"""

from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from ticket_router.auditing import Audit, AuditOptions, audit_tickets
from ticket_router.auditing.audit import read_comparison_file
from ticket_router.auditing.text import FINE, NOT_RUN, REVIEW, format_checks
from ticket_router.cli import options
from ticket_router.errors import ColumnError
from ticket_router.fitting.parallel import get_default_worker_count
from ticket_router.reading import ReadOptions, Tickets, read_tickets
from triage_common import console
from triage_common.files import write_atomic
from triage_common.formatting import format_list
from triage_common.progress import show_steps

STATUS_STYLES = {REVIEW: "bold yellow", FINE: "green", NOT_RUN: "dim"}


@options.add_read_options
def audit(
    file: Annotated[Path, typer.Argument(help="Labelled tickets: CSV, xlsx or JSON Lines.")],
    labels: options.Labels = None,
    against: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Find rows that are also in this file.")
    ] = None,
    against_column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A text column of that file, if it is not detected."),
    ] = None,
    second_label: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Measure agreement with this column.")
    ] = None,
    similarity: options.Similarity = 0.8,
    quick: Annotated[bool, typer.Option("--quick", help="Check only rows and labels.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on any finding.")] = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a report with plots.")
    ] = None,
    as_json: options.Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Report what is wrong with a file of tickets. It changes nothing."""
    if against_column and not against:
        raise typer.BadParameter("It requires --against.", param_hint="--against-column")
    if html:
        from ticket_router.auditing.html import html_report, require_replaceable_report

        require_replaceable_report(html)
    tickets = read_tickets(file, reading)
    other = _read_other_file(against, against_column, tickets, reading) if against else None
    settings = AuditOptions(options.parse_labels(labels), other, second_label, similarity, quick)
    with show_steps() as progress:
        result = audit_tickets(tickets, settings, progress, workers=get_default_worker_count())
    for note in result.notes:
        console.print_note(note)
    if as_json:
        console.print_json(result)
    else:
        _print_report(result)
    if html:
        write_atomic(html, html_report(result, tickets))
        console.print_note(f"Wrote {html}.")
    if strict and result.findings:
        finding_names = format_list(result.findings, len(result.findings)).replace("_", " ")
        console.print_note(f"--strict fails on: {finding_names}.")
        raise typer.Exit(1)


def _read_other_file(
    path: Path, text_columns: list[str] | None, tickets: Tickets, reading: ReadOptions
) -> Tickets:
    try:
        if text_columns:
            named = ReadOptions(tuple(text_columns), encoding=reading.encoding)
            return read_tickets(path, named, need_labels=False)
        return read_comparison_file(path, tickets, reading)
    except ColumnError as error:
        # The reader's next step names --text-column, which applies to the audited file.
        raise ColumnError(
            error.cause, f"Name the text column of {path.name} with --against-column."
        ) from None


def _print_report(result: Audit) -> None:
    print("\n".join(result.lines))
    for line in format_checks(result):
        text = Text(line)
        for status, style in STATUS_STYLES.items():
            if line.startswith(status):
                text.stylize(style, 0, len(status))
        console.out.print(text, soft_wrap=True)
