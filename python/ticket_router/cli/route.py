"""`ticket-router route`"""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ticket_router.cli import options, runs
from ticket_router.cli.route_output import DECISION_COLUMNS, RoutedTable
from ticket_router.errors import UserError
from ticket_router.experiments import Source, Stopwatch
from ticket_router.model.inputs import HUMAN_REVIEW
from ticket_router.reading.options import STANDARD_INPUT, ReadOptions, get_source_name
from triage_common import console
from triage_common.formatting import format_count
from triage_common.progress import Progress, ignore_progress, show_steps

if TYPE_CHECKING:
    from ticket_router.model.predictor import Predictor


@options.add_read_options
def run_route(
    model: runs.Model,
    file: Annotated[
        Path | None, typer.Argument(help="Tickets, which need no labels. - is standard input.")
    ] = None,
    text: Annotated[str | None, typer.Option(help="Route this one text, not a file.")] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add the words behind each prediction.")
    ] = False,
    as_json: options.Json = False,
    as_json_lines: Annotated[
        bool,
        typer.Option("--jsonl", help="Print JSON Lines, answering each input line as it arrives."),
    ] = False,
    log: runs.LogFile = None,
    no_log: runs.NoLog = False,
    *,
    reading: ReadOptions,
) -> None:
    """Print the tickets as CSV, each with a prediction, a confidence and a route."""
    if as_json and as_json_lines:
        raise UserError("--json and --jsonl are different output formats.", "Give only one.")
    if file is None and text is None and _has_piped_input(is_stream=as_json_lines):
        file = STANDARD_INPUT
    if (file is None) == (text is None):
        raise UserError("Give a file of tickets or one text.", 'For one text, use --text "...".')
    from ticket_router import model_file

    run_log = runs.RunLog(model, None if file == STANDARD_INPUT else file, log, no_log)
    router = model_file.load_predictor(model, use_cache=True)
    session = _Session(router, explain, uses_keys=as_json or as_json_lines)
    no_route_reason = router.describe_missing_threshold()
    session.print_notes([no_route_reason] if no_route_reason else [])

    table = None
    if file is None:
        table = session.route_rows(["text"], [[text or ""]], [text or ""])
        # No hash of a single text is logged, because it could be checked against guesses.
        source = Source("--text", None, None, 1)
    elif file == STANDARD_INPUT and as_json_lines:
        session.route_stream(reading)
        source = Source(get_source_name(file), None, None, session.ticket_count)
    else:
        tickets = runs.read_input(file, reading, router.columns_, need_labels=False)
        with show_steps() as progress:
            table = session.route_rows(tickets.header, tickets.rows, tickets.texts, progress)
        source = runs.describe_source(tickets)

    if file is not None and not no_route_reason:
        total = format_count(session.ticket_count, "ticket")
        console.print_note(f"Sent {session.review_count:,} of {total} to {HUMAN_REVIEW}.")
    run_log.append_run(
        "route",
        source,
        settings=router.get_params() | asdict(reading),
        results={
            "routed": session.ticket_count - session.review_count,
            HUMAN_REVIEW: session.review_count,
        },
        latency_ms=session.total_milliseconds / max(session.ticket_count, 1),
    )
    if table is not None:
        if as_json_lines:
            table.print_json_lines()
        elif as_json:
            table.print_json()
        else:
            table.print_csv()
    if session.error_count:
        raise UserError(
            f"Could not read {format_count(session.error_count, 'line')} of standard input.",
            'The answer to each has the cause in its "error" field.',
        )


def _has_piped_input(*, is_stream: bool) -> bool:
    """Return whether standard input has tickets. A stream may be idle, so it is not waited for."""
    if sys.stdin is None or sys.stdin.isatty():
        return False
    peek = getattr(sys.stdin.buffer, "peek", None)
    return is_stream or peek is None or bool(peek(1))


@dataclass
class _Session:
    """Routes batches of tickets, and keeps the totals for the log."""

    router: Predictor
    explain: bool
    uses_keys: bool
    ticket_count: int = 0
    review_count: int = 0
    error_count: int = 0
    total_milliseconds: float = 0
    printed_notes: set[str] = field(default_factory=set)

    def route_rows(
        self,
        header: Sequence[str],
        rows: Sequence[Sequence[str]],
        texts: Sequence[str],
        progress: Progress = ignore_progress,
    ) -> RoutedTable:
        stopwatch = Stopwatch()
        decisions = self.router.route(texts, progress)
        self.total_milliseconds += stopwatch.measure_mean_ms(1)
        added = [
            {name: getattr(decision, name) for name in DECISION_COLUMNS} for decision in decisions
        ]
        if self.explain:
            from ticket_router.explain import explain_each
            from ticket_router.fitting.parallel import get_default_worker_count

            explanations = explain_each(
                self.router, texts, progress=progress, workers=get_default_worker_count()
            )
            for fields, evidence in zip(added, explanations, strict=True):
                fields["words"] = [item.word for item in evidence]
        self.ticket_count += len(added)
        self.review_count += sum(fields["route"] == HUMAN_REVIEW for fields in added)
        table = RoutedTable(header, rows, [*DECISION_COLUMNS, *["words"] * self.explain], added)
        self.print_notes(table.generate_renaming_notes(unique=self.uses_keys))
        return table

    def route_stream(self, reading: ReadOptions) -> None:
        """Answer each line of standard input. An unreadable line is answered as a blank ticket."""
        from ticket_router.reading.stream import stream_tickets

        for item in stream_tickets(sys.stdin.buffer, reading, self.router.columns_):
            if isinstance(item, UserError):
                self.error_count += 1
                self.route_rows(["error"], [[str(item)]], [""]).print_json_lines()
            else:
                self.print_notes(item.notes)
                self.route_rows(item.header, item.rows, item.texts).print_json_lines()

    def print_notes(self, notes: Iterable[str]) -> None:
        """Print each note once, however many lines of a stream cause it."""
        for note in notes:
            if note not in self.printed_notes:
                self.printed_notes.add(note)
                console.print_note(note)
