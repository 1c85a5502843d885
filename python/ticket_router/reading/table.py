"""The representation that every file format is parsed into."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import batched

from ticket_router.reading.limits import MAX_CELLS, MAX_ROWS, require_within_limit

Row = tuple[str, ...]

_BATCH_SIZE = 100
_MAX_SHARED_CELLS = 5_000


@dataclass(frozen=True)
class Table:
    """A header and the records below it.

    Args:
        header: The column names, as written.
        records: The rows, which may differ in length from the header.
        title_row_count: The rows that were skipped above the header.
        delimiter: The delimiter, if the file is CSV.
        notes: Decisions of the parser that the user should know.
        has_keys: Whether the header is made of JSON keys, and so cannot be a row of data.
        footer_row_count: The rows that were skipped below the table.
    """

    header: Row
    records: list[Row]
    title_row_count: int = 0
    delimiter: str | None = None
    notes: tuple[str, ...] = ()
    has_keys: bool = False
    footer_row_count: int = 0


def collect_rows(source: str, records: Iterable[Sequence[str]]) -> list[Row]:
    """Return `records` as a list, raising LimitError as soon as they exceed a limit."""
    rows: list[Row] = []
    cell_count = 0
    shared_cells: dict[str, str] = {}  # Repeated values, such as labels, share one string.
    share_cell = shared_cells.setdefault
    for batch in batched(records, _BATCH_SIZE, strict=False):
        rows += [tuple(map(share_cell, record, record)) for record in batch]  # noqa: B912
        cell_count += sum(map(len, batch))
        if len(shared_cells) > _MAX_SHARED_CELLS:
            shared_cells.clear()
        if len(rows) > MAX_ROWS or cell_count > MAX_CELLS:
            break
    require_within_limit(source, len(rows), MAX_ROWS, "rows")
    require_within_limit(source, cell_count, MAX_CELLS, "cells")
    return rows
