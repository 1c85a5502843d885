"""Parse CSV whose delimiter is a comma, semicolon, tab or vertical bar."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from ticket_router.errors import LimitError, UserError
from ticket_router.reading.header import MAX_HEADER_ROW, HeaderFinder
from ticket_router.reading.limits import MAX_CELL_LENGTH, MAX_CELLS, MAX_ROWS, require_within_limit
from ticket_router.reading.table import Row, Table, collect_rows
from triage_common.formatting import format_count

DELIMITERS = ",;\t|"

_DECLARATION = re.compile(r'"?sep=([^\w\r\n"])"?[,;\t]*\r?\n?', re.IGNORECASE)
_FENCE = re.compile(r"(?:`{3,}|~{3,})\w*\s*")
_CHUNK_SIZE = 2**18
_MIN_CONSISTENCY = 0.8
"""Without a header, this share of the rows must be equally wide for a delimiter to count."""

OpenLines = Callable[[], Iterator[str]]
"""Returns a new iterator over a file's lines."""


@dataclass(frozen=True)
class _Layout:
    """The result of parsing the first records with one delimiter."""

    delimiter: str
    header: Row = ()
    title_row_count: int = 0
    skipped_line_count: int = 0
    consistency: float = 0


def read_delimited(source: str, data: bytes, open_lines: OpenLines, finder: HeaderFinder) -> Table:
    """Parse a CSV file with the delimiter that it declares, or else the one that fits best.

    Args:
        source: The name of the input, for messages.
        data: The file's bytes, which are used to check the limits before parsing.
        open_lines: Decodes `data`.
        finder: Locates the header.
    """
    if len(data) > MAX_CELLS:
        require_within_limit(source, _count_most_frequent(data, DELIMITERS), MAX_CELLS, "cells")
    csv.field_size_limit(MAX_CELL_LENGTH)
    layout = _detect_layout(open_lines, finder)
    delimiter, width = layout.delimiter, len(layout.header)
    # A user who types "id, text, label" also puts a space before an opening quote.
    has_spaces = width > 1 and all(cell.startswith(" ") for cell in layout.header[1:])
    line_number = layout.skipped_line_count

    def parse_records() -> Iterator[list[str]]:
        nonlocal line_number
        lines = islice(open_lines(), layout.skipped_line_count, None)
        reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=has_spaces)
        for record in reader:
            line_number = layout.skipped_line_count + reader.line_num
            if record:
                yield record

    def parse_unquoted() -> list[Row]:
        """Databases write tab-separated files with no quoting, one row a line."""
        if delimiter != "\t":
            return []
        lines = (
            text.rstrip("\r\n") for text in islice(open_lines(), layout.skipped_line_count, None)
        )
        rows = collect_rows(source, (line.split("\t") for line in lines if line))
        return rows if set(map(len, rows)) == {width} else []

    try:
        if len(data) >= MAX_ROWS and _count_most_frequent(data, "\r\n") >= MAX_ROWS:
            # Count the rows before storing any.
            row_count = sum(1 for _ in islice(parse_records(), MAX_ROWS + 1))
            require_within_limit(source, row_count, MAX_ROWS, "rows")
        rows = collect_rows(source, parse_records())
    except csv.Error as error:
        if "field limit" in str(error):  # The csv module has one error type for every failure.
            raise LimitError(
                f"A cell on line {line_number + 1} of {source} has more than "
                f"{MAX_CELL_LENGTH:,} characters.",
                "Look for a quote that is never closed, or shorten the cell.",
            ) from None
        if not (rows := parse_unquoted()):
            raise UserError(
                f"The quoting is broken in the row that starts on line {line_number + 1} "
                f"of {source}.",
                'Close the quote, and write a quote inside a quoted cell twice ("").',
            ) from None
    if len(rows) < line_number - layout.skipped_line_count:  # Stray quotes may have merged rows.
        rows = max(rows, parse_unquoted(), key=len)
    table = Table(layout.header, rows, layout.title_row_count, delimiter)
    is_fenced = any(map(_FENCE.fullmatch, islice(open_lines(), layout.skipped_line_count)))
    return _remove_unfenced_rows(table) if is_fenced else table


def _count_most_frequent(data: bytes, characters: str) -> int:
    """Return the highest count in `data` of any one of the ASCII `characters`."""
    counts = dict.fromkeys((character.encode() for character in characters), 0)
    for start in range(0, len(data), _CHUNK_SIZE):
        chunk = data[start : start + _CHUNK_SIZE]
        for byte in counts:  # `replace` searches with memchr, so it is faster than `count`.
            counts[byte] += len(chunk) - len(chunk.replace(byte, b""))
    return max(counts.values())


def _remove_unfenced_rows(table: Table) -> Table:
    """Return `table`, which starts inside a Markdown code block, without the rows outside one."""
    records, is_inside = [], True
    for row in table.records:
        if len(row) == 1 and _FENCE.fullmatch(row[0]):
            is_inside = not is_inside
        elif is_inside:
            records.append(row)
    if not (skipped_count := len(table.records) - len(records)):
        return table
    note = f"Skipped {format_count(skipped_count, 'row')} from the closing code fence on."
    return replace(table, records=records, notes=(note,))


def _detect_layout(open_lines: OpenLines, finder: HeaderFinder) -> _Layout:
    first_line = next(open_lines(), "")
    if declaration := _DECLARATION.fullmatch(first_line):
        return _parse_layout(open_lines, declaration[1], finder, start_line=1)
    start_line = int(bool(_FENCE.fullmatch(first_line)))
    layouts = [_parse_layout(open_lines, delimiter, finder, start_line) for delimiter in DELIMITERS]
    if finder.no_header and all(layout.consistency < _MIN_CONSISTENCY for layout in layouts):
        # One ticket a line, in which commas and quotes are text.
        return layouts[DELIMITERS.index("\t")]
    return max(
        layouts,
        key=lambda layout: (
            finder.score(layout.header),
            layout.consistency >= _MIN_CONSISTENCY,
            -layout.title_row_count,
            layout.delimiter == "\t" and layout.consistency == 1,
            len(layout.header),
        ),
    )


def _parse_layout(
    open_lines: OpenLines, delimiter: str, finder: HeaderFinder, start_line: int = 0
) -> _Layout:
    reader = csv.reader(islice(open_lines(), start_line, None), delimiter=delimiter)
    records, end_lines = [], [start_line]
    with suppress(csv.Error):  # The full parse reports it, with the line number.
        for record in islice(filter(None, reader), MAX_HEADER_ROW):
            records.append(record)
            end_lines.append(start_line + reader.line_num)
    if not records:
        return _Layout(delimiter)
    header, skipped_count = finder.locate(records)
    widths = [len(record) for record in records[max(skipped_count - 1, 0) :]]
    consistency = widths.count(len(header)) / len(widths) if len(header) > 1 else 0
    title_row_count = max(skipped_count - 1, 0) + start_line
    return _Layout(delimiter, header, title_row_count, end_lines[skipped_count], consistency)
