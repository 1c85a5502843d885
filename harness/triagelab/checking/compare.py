"""Run every port of an exercise on a user's own files, and report whether they agree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import starmap, zip_longest
from operator import eq
from pathlib import Path

from ticket_audit import AuditError, normalize_header, read_csv
from ticket_router.reading import ColumnNames, ReadOptions, Tickets, read_tickets
from ticket_router.reading.table import Row
from ticket_router.reading.values import parse_labels
from triage_common.csv_output import format_csv, unescape_formula
from triage_common.errors import UserError
from triage_common.formatting import format_count
from triagelab.checking.verdicts import Answer, Verdict, get_answer, judge_outcome
from triagelab.course.exercises import Exercise, Input
from triagelab.course.ports import Port, load_ports, load_reference_port
from triagelab.execution.model import MEGABYTE, Job
from triagelab.execution.runner import Run, Runner

MAX_INPUT_BYTES = 500 * MEGABYTE
# A column's name in a user's file, and in the converted copy, where the difference has no effect.
_EQUIVALENT_NAMES = {("id", "ticket_id"), ("text", "other_text")}


@dataclass(frozen=True)
class PortAnswer:
    port: Port
    run: Run
    answer: Answer | None
    verdict: Verdict


@dataclass(frozen=True)
class Comparison:
    """`expected` is the reference's answer or, if it gave none, the commonest one."""

    expected: Answer | None
    ports: Sequence[PortAnswer]
    notes: Sequence[str]

    @property
    def agree(self) -> bool:
        return all(port.verdict == Verdict.PASSED for port in self.ports)

    @property
    def exit_code(self) -> int:
        """1 if a port failed or differs; 2 if one could not run or all refused the input."""
        if {port.verdict for port in self.ports} - {Verdict.PASSED, Verdict.COULD_NOT_RUN}:
            return 1
        return self.expected.exit_code if self.agree and self.expected else 2


def compare_ports(
    exercise: Exercise,
    paths: Sequence[Path],
    arguments: Sequence[str],
    runner: Runner,
    options: ReadOptions,
) -> Comparison:
    """Run each port once.

    Args:
        exercise: The exercise whose ports are run.
        paths: One file for each of its inputs, in order.
        arguments: What follows the input files on each command line.
        runner: Runs the ports.
        options: How to read an input of tickets that is not in the ports' format.
    """
    inputs = exercise.manifest.inputs
    if len(paths) != len(inputs):
        raise UserError(
            f"The exercise {exercise.name} takes {format_count(len(inputs), 'file')}, "
            f"got {len(paths)}.",
            f"Its usage is: {exercise.manifest.usage}",
        )
    files, notes, preferred = {}, [], None
    for entry, path in zip(inputs, paths, strict=True):
        if entry.format == "bytes":
            files[entry.file] = read_input_file(path)
            continue
        tickets = _read_tickets(entry, path, options, preferred)
        preferred = preferred or tickets.column_names
        files[entry.file], input_notes = _convert_tickets(entry, tickets)
        notes += input_notes
    reference, ports = load_reference_port(exercise), load_ports(exercise)
    job = Job((*exercise.input_files, *arguments), files)
    runs = runner.run_all([port.load_solution().build_program() for port in ports], [job])
    answers = [get_answer(run.outcomes[0]) for run in runs]
    commonest = max(filter(None, answers), key=answers.count, default=None)
    expected = answers[ports.index(reference)] or commonest
    tolerance = exercise.manifest.tolerance
    results = [
        PortAnswer(port, run, answer, judge_outcome(run, run.outcomes[0], expected, tolerance))
        for port, run, answer in zip(ports, runs, answers, strict=True)
    ]
    return Comparison(expected, results, notes)


def read_input_file(path: Path) -> bytes:
    """Return a user's file, or raise UserError if it is larger than MAX_INPUT_BYTES."""
    with path.open("rb") as file:
        content = file.read(MAX_INPUT_BYTES + 1)
    if len(content) > MAX_INPUT_BYTES:
        raise UserError(
            f"{path} is larger than {MAX_INPUT_BYTES // MEGABYTE} MB.", "Use a part of it."
        )
    return content


def _read_tickets(
    entry: Input, path: Path, options: ReadOptions, preferred: ColumnNames | None
) -> Tickets:
    """Read the input `entry`. Its column other than the label takes the role of the text."""
    need_labels = not entry.columns or "label" in entry.columns
    if not need_labels:  # The option names a column of the labelled input.
        options = replace(options, label_column=None)
    if (name := _get_text_name(entry)) != "text":
        options = replace(options, text_column=options.text_column or name)
    return read_tickets(path, options, need_labels=need_labels, preferred=preferred)


def _get_text_name(entry: Input) -> str:
    return next((name for name in entry.columns if name != "label"), "text")


def _convert_tickets(entry: Input, tickets: Tickets) -> tuple[bytes, list[str]]:
    """Return the file in the ports' format, unchanged if it is in it, and notes for the user."""
    path = tickets.source
    # An audit reports a row with no ticket, whereas another program would take it for a ticket.
    has_skipped_rows = tickets.empty_row_count or tickets.repeated_header_count
    is_verbatim = tickets.in_ports_format and not (entry.columns and has_skipped_rows)
    if is_verbatim and path.is_file():
        return path.read_bytes(), []
    text_name = _get_text_name(entry)
    if entry.columns and path.is_file() and _is_read_as(path, *_convert_rows(tickets, text_name)):
        return path.read_bytes(), []
    converted = f"{path.name} is not in the ports' format, so they were given a converted copy."
    return format_csv(*_convert_rows(tickets, text_name)).encode(), [converted, *tickets.notes]


def _convert_rows(tickets: Tickets, text_name: str) -> tuple[Row, Iterator[Row]]:
    """Return the header and the rows in the ports' format, with the text called `text_name`."""
    rows = tickets.records()
    header = next(rows)
    if text_name == "text":
        return header, rows
    index = header.index("text")
    names = [f"other_{name}" if name.strip().lower() == text_name else name for name in header]
    names[index] = text_name
    return tuple(names), (
        (*row[:index], *map(_parse_as_label, row[index : index + 1]), *row[index + 1 :])
        for row in rows
    )


def _parse_as_label(cell: str) -> str:
    """Return `cell` as the reader returns a label, so that the two columns can be compared."""
    (label,), _ = parse_labels("", [cell])
    return unescape_formula(label)


def _is_read_as(path: Path, header: Row, rows: Iterator[Row]) -> bool:
    """Return whether the ports find the columns of `header`, and `rows`, in the file `path`."""
    try:
        records = read_csv(str(path))
        names = normalize_header(next(records, []))
        return (
            len(names) == len(header)
            and all(
                name == expected or (name, expected) in _EQUIVALENT_NAMES
                for name, expected in zip(names, normalize_header(header), strict=True)
            )
            and all(starmap(eq, zip_longest(map(tuple, records), rows)))
        )
    except AuditError:
        return False
