"""Read tickets from a path or from bytes."""

import codecs
import hashlib
import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from ticket_audit import trim
from ticket_router.column_names import ColumnNames
from ticket_router.errors import ColumnError, LimitError, MissingHeaderError, UserError
from ticket_router.manifest import recognise
from ticket_router.reading.columns import ColumnSelector
from ticket_router.reading.delimited import read_delimited
from ticket_router.reading.footer import remove_footer
from ticket_router.reading.header import MAX_HEADER_ROW, HeaderFinder
from ticket_router.reading.json_records import JSON_START, read_json
from ticket_router.reading.limits import MAX_BYTES, MAX_LABELS, MAX_ROWS, require_within_limit
from ticket_router.reading.names import normalize_name
from ticket_router.reading.options import STANDARD_INPUT, ReadOptions, get_source_name
from ticket_router.reading.rows import build_tickets
from ticket_router.reading.suggestions import suggest_columns
from ticket_router.reading.table import Table
from ticket_router.reading.tickets import Tickets
from triage_common.csv_output import unescape_formula
from triage_common.options import format_option

DEFAULT_OPTIONS = ReadOptions()

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_CHUNK_SIZE = 2**20


def read_tickets(
    path: Path | str,
    options: ReadOptions = DEFAULT_OPTIONS,
    *,
    need_labels: bool = True,
    preferred: ColumnNames | None = None,
) -> Tickets:
    """Read a CSV file, a workbook or JSON. Every cell stays the string that was written.

    Args:
        path: The file, or "-" for standard input.
        options: The columns, encoding and sheet, where the caller knows them.
        need_labels: Whether a file without a label column is an error.
        preferred: The columns that a model or another file used. They rank below `options` and
            above those in the manifest of a split that `path` is a part of.

    Raises:
        ColumnError: If a required column is absent or ambiguous.
        LimitError: If the file exceeds a limit.
        UserError: If it cannot be read or parsed.
    """
    path = Path(path)
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb") as file:
            if path.is_file():
                require_within_limit(path.name, path.stat().st_size, MAX_BYTES, "bytes")
            content = [read_stream(get_source_name(path), file)]
    except OSError as error:
        raise UserError(
            f"Cannot read {path}: {error.strerror}.", "Check the file's name and permissions."
        ) from None
    # Popped, so that `parse_tickets` has the only reference and can free the bytes once parsed.
    return parse_tickets(path, content.pop(), options, need_labels=need_labels, preferred=preferred)


def parse_tickets(
    path: Path,
    data: bytes,
    options: ReadOptions,
    *,
    need_labels: bool,
    preferred: ColumnNames | None,
    json_line: int | None = None,
) -> Tickets:
    """Do the work of `read_tickets` on `data`, the content of `path`.

    If `data` is one line of a JSON Lines stream, `json_line` is its number.
    """
    source = get_source_name(path)
    part = None if path == STANDARD_INPUT else recognise(path, data)
    recorded = [record for record in (preferred, part and part.manifest.columns) if record]
    if part and part.intact:  # The options for the file that was split do not apply to its parts.
        options = replace(options, encoding="utf-8", no_header=False)
    finder = _create_finder(options, recorded)
    table = _parse_table(source, data, options, finder, json_line)
    if not any(map(trim, table.header)):
        raise UserError(f"{source} is empty.", "Give it a header row and some tickets.")
    is_escaped = bool(part and part.manifest.has_escaped_formulas and b"'" in data)
    sha256 = hashlib.sha256(data).hexdigest()
    del data
    if is_escaped:
        header, *records = (
            tuple(map(unescape_formula, row)) for row in [table.header, *table.records]
        )
        is_escaped = (header, records) != (table.header, table.records)
        table = replace(table, header=header, records=records)
    if not table.has_keys and not part:
        table = remove_footer(table)
        if finder.is_data(table.header, table.records):
            cause = f"{source} has no header: its first row holds data, not column names."
            raise _create_header_error(cause, table, need_labels=need_labels)
        if (index := finder.find_doubtful_text_column(table.header, table.records)) is not None:
            cause = (
                f"{source} may have no header: its first row names column {index + 1} as the "
                "text, but that column holds short values and another holds longer text."
            )
            raise _create_header_error(cause, table, need_labels=need_labels)

    selector = ColumnSelector(table, recorded)
    try:
        columns = selector.select(options, need_labels=need_labels)
    except ColumnError as error:
        raise ColumnError(f"{source}: {error.cause}", error.next_step) from None
    is_utf8 = table.delimiter is not None and codecs.lookup(options.encoding).name.startswith(
        "utf-8"
    )
    tickets = build_tickets(
        path,
        sha256,
        replace(table, notes=(*table.notes, *selector.notes)),
        columns,
        is_verbatim_utf8=is_utf8 and not is_escaped,
        is_split_part=part is not None,
        is_version_1=selector.is_version_1,
    )
    if need_labels and len(set(tickets.labels)) > MAX_LABELS:
        raise LimitError(
            f"{source} has more than {MAX_LABELS:,} different labels, which is the limit.",
            f"If that is the wrong column, name another with {format_option('label_column')}.",
        )
    return tickets


def read_stream(source: str, file: BinaryIO) -> bytes:
    """Read `file` to its end, in chunks because a pipe has no size and may be endless."""
    buffer = io.BytesIO()
    while buffer.write(file.read(_CHUNK_SIZE)):
        require_within_limit(source, buffer.tell(), MAX_BYTES, "bytes")
    return buffer.getvalue()


def _create_finder(options: ReadOptions, recorded: Sequence[ColumnNames]) -> HeaderFinder:
    given = [*options.text_columns, options.label_column]
    given += [part for name in options.text_columns for part in name.split(",")]
    given += [name for record in recorded for name in record.text]
    keys = {normalize_name(name) for name in given if name and not name.isdigit()}
    return HeaderFinder(keys - {""}, options.no_header)


def _parse_table(
    source: str, data: bytes, options: ReadOptions, finder: HeaderFinder, json_line: int | None
) -> Table:
    if data.startswith(_WORKBOOK_SIGNATURES):
        from ticket_router.reading.workbook import read_workbook

        return read_workbook(source, data, options.sheet, finder)

    def open_lines() -> Iterator[str]:
        file = io.TextIOWrapper(io.BytesIO(data), encoding=options.encoding, newline="")
        return chain([file.readline().removeprefix("\ufeff")], file)

    try:
        start = "".join(
            line[:200] for _, line in zip(range(MAX_HEADER_ROW), open_lines(), strict=False)
        )
        if json_line or JSON_START.match(start) or source.lower().endswith(_JSON_SUFFIXES):
            require_within_limit(source, data.count(b"\n{") + 1, MAX_ROWS, "rows")
            content = data.decode(options.encoding).removeprefix("\ufeff")
            return read_json(source, content, finder, json_line or 1)
        return read_delimited(source, data, open_lines, finder)
    except UnicodeError:
        raise UserError(
            f"{source} is not valid {options.encoding.upper()}.",
            f"Save it as UTF-8, or try {format_option('encoding', 'cp1252')} (plain CSV from Excel "
            f"or ServiceNow) or {format_option('encoding', 'utf-16')} (Excel's Unicode Text).",
        ) from None
    except LookupError:
        raise UserError(
            f'There is no text encoding called "{options.encoding}".',
            "Try utf-8, cp1252 or utf-16.",
        ) from None


def _create_header_error(cause: str, table: Table, *, need_labels: bool) -> MissingHeaderError:
    """Return an error that quotes no cell, because the first row is somebody's ticket."""
    records, width = [table.header, *table.records[:MAX_HEADER_ROW]], len(table.header)
    arguments = [format_option("no_header", True)]
    if width > 1 and 2 * sum(len(record) == width for record in records) > len(records):
        texts = suggest_columns(records, width)["text"]
        labels = suggest_columns(records, width, texts)["label"][: int(need_labels)]
        arguments += [format_option("text_column", str(index + 1)) for index in texts]
        arguments += [format_option("label_column", str(index + 1)) for index in labels]
    return MissingHeaderError(
        cause,
        f"To read it as it is, add {' '.join(arguments)}. Columns are numbered from 1. "
        f"If that row is a header, give a name from it with {format_option('text_column')}.",
    )
