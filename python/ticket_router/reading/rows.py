"""Extract each ticket's text, label and id from the rows of a table."""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from pathlib import Path

import ticket_audit
from ticket_audit import trim
from ticket_router.reading.columns import Columns
from ticket_router.reading.limits import MAX_CELLS, require_within_limit
from ticket_router.reading.lookup import format_masked_list
from ticket_router.reading.names import MULTI_VALUED_LABELS, normalize_name
from ticket_router.reading.table import Row, Table
from ticket_router.reading.tickets import Tickets
from ticket_router.reading.values import parse_labels, unescape_labels
from triage_common.formatting import format_count


def build_tickets(
    path: Path,
    sha256: str,
    table: Table,
    columns: Columns,
    *,
    is_verbatim_utf8: bool,
    is_split_part: bool,
    is_version_1: bool,
) -> Tickets:
    """Return the tickets in `table`.

    Args:
        path: The file that was read.
        sha256: The hash of its bytes.
        table: Its header and records.
        columns: The selected columns.
        is_verbatim_utf8: Whether the file is UTF-8 and its cells needed no unescaping.
        is_split_part: Whether a manifest says how the cells are escaped.
        is_version_1: Whether the file is read for a version 1 model or split, in which "bug, ui"
            is one label.
    """
    header, records, width = table.header, table.records, len(table.header)
    require_within_limit(path.name, width * len(records), MAX_CELLS, "cells")
    # Every JSON object is a ticket, even one whose values are blank or equal to its keys.
    repeated_header_count = 0 if table.has_keys else records.count(header)
    saved = tuple(
        records
        if table.has_keys
        else [row for row in records if row != header and trim("".join(row))]
    )
    irregular = [index for index, row in enumerate(saved) if len(row) != width]
    rows = tuple(_fit_row(row, width, table.delimiter) for row in saved) if irregular else saved
    # In a single column, a delimiter inside a ticket cannot have shifted any cell.
    ragged = [index for index in irregular if width > 1 and any(map(trim, saved[index][width:]))]

    def get_cells(column: int | None) -> list[str]:
        cells = [""] * len(rows) if column is None else list(map(itemgetter(column), rows))
        for index in ragged:
            cells[index] = ""
        return cells

    text_cells = list(map(get_cells, columns.texts))
    texts = text_cells[0] if len(text_cells) == 1 else map(_join_texts, *text_cells, strict=True)
    label_key = "" if columns.label is None else normalize_name(header[columns.label])
    label_cells = get_cells(columns.label)
    # Where a column is repeated for each value, a comma is part of the value.
    copies = [index for index, name in enumerate(header) if normalize_name(name) == label_key]
    is_list_column = label_key in MULTI_VALUED_LABELS and len(copies) == 1 and not is_version_1
    labels, multi_label_count = parse_labels(label_key, label_cells, split_lists=is_list_column)
    if table.delimiter and not is_split_part:
        labels = unescape_labels(labels)
    if label_key in MULTI_VALUED_LABELS and len(copies) > 1 and copies[0] == columns.label:
        multi_label_count += sum(map(bool, get_cells(copies[1])))
    ids = tuple(map(trim, get_cells(columns.id)))
    if not all(ids):
        ids = tuple(cell or str(number) for number, cell in enumerate(ids, 1))
    short_ids = [ids[index] for index in irregular if len(saved[index]) < width]
    notes = _generate_notes(
        table,
        len(records) - len(rows),
        short_ids,
        [ids[index] for index in ragged],
        multi_label_count,
    )
    return Tickets(
        source=path,
        sha256=sha256,
        header=header,
        columns=columns,
        in_ports_format=is_verbatim_utf8
        and labels is label_cells
        and _has_port_layout(table, columns),
        notes=(*table.notes, *notes),
        rows=rows,
        texts=tuple(texts),
        labels=tuple(labels),
        ids=ids,
        ragged=frozenset(ragged),
        as_saved=saved,
        empty_row_count=len(records) - len(rows) - repeated_header_count,
        repeated_header_count=repeated_header_count,
    )


def _join_texts(*cells: str) -> str:
    """Join the cells that are not blank, once each: Zendesk may repeat a body as its subject."""
    return "\n".join(dict.fromkeys(filter(trim, cells)))


def _has_port_layout(table: Table, columns: Columns) -> bool:
    if table.delimiter != "," or table.title_row_count or table.footer_row_count:
        return False
    try:
        text, label, id_index = ticket_audit.find_columns(table.header)
    except ticket_audit.AuditError:
        return False
    return columns == Columns((text,), label, id_index)


def _fit_row(row: Row, width: int, delimiter: str | None) -> Row:
    if any(map(trim, row[width:])):
        return (*row[: width - 1], (delimiter or ",").join(row[width - 1 :]))
    return row[:width] + ("",) * (width - len(row))


def _generate_notes(
    table: Table,
    skipped_count: int,
    short_ids: Sequence[str],
    ragged_ids: Sequence[str],
    multi_label_count: int,
) -> Iterator[str]:
    if table.title_row_count:
        yield f"Skipped {format_count(table.title_row_count, 'row')} above the header."
    if table.footer_row_count:
        yield f"Skipped a report footer of {format_count(table.footer_row_count, 'row')}."
    if skipped_count:
        skipped = format_count(skipped_count, "row")
        yield f"Skipped {skipped} with no ticket (empty, or the header again)."
    if short_ids:
        yield (
            f"Took the last cells as empty in {format_count(len(short_ids), 'row')} "
            f"with fewer cells than the header: {format_masked_list(short_ids, column='id')}."
        )
    if ragged_ids:
        yield (
            f"Cannot tell the text from the label in {format_count(len(ragged_ids), 'row')} "
            f"with more cells than the header: {format_masked_list(ragged_ids, column='id')}. "
            f"Put quotes around a cell that holds {table.delimiter!r}."
        )
    if multi_label_count:
        yield f"Took the first label of {format_count(multi_label_count, 'row')} with several."
