"""Remove the lines that a report writes below its table, such as a total or a copyright notice."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ticket_audit import trim
from ticket_router.reading import names
from ticket_router.reading.table import Row, Table

_MAX_FOOTER_ROWS = 30
_MAX_LINE_LENGTH = 300
_COUNT = r"\(?\d[\d,.]* (?:row|record|ticket|case|issue|item)s?(?: affected| selected)?\)?\.?"
_DATE = (
    r"(?=.*\d)(?:[\d\W]|(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)"
    r"[a-z]{0,6}+|[ap]m|at|(?-i:[A-Z]{1,4}+))++"
)
# Each alternative matches a whole line, so that a ticket which starts with the same words does not.
_FOOTER_LINE = re.compile(
    r"(?:copyright|©).{0,20}\d{4}.*(?:all rights reserved|salesforce).*"
    r"|confidential information - do not distribute"
    r"|(?:report )?(?:generated|exported|printed)"
    rf"(?: by:.*|(?: by(?: \S+){{1,3}})?(?: on| at)?:? {_DATE}(?:by .*)?)"
    rf"|(?:grand )?totals?(?: rows| records| tickets)?(?:[: ]+(?:{_COUNT}|[\d,.]+))?:?|{_COUNT}"
    r"|end of report|applied filters:.*",
    re.IGNORECASE | re.DOTALL,
)
_AGGREGATE = re.compile(r"sum|count|avg|[\W\d]+", re.IGNORECASE)


def remove_footer(table: Table) -> Table:
    """Return `table` without its footer, which is a run of final rows with one line of text each.

    A ticket with no label has the same shape, so the run must also have a footer's wording, or be
    phrases in the id column.
    """
    lines: list[str] = []
    for row in table.records[: -_MAX_FOOTER_ROWS - 1 : -1]:
        if (line := _get_line(row)) is None:
            break
        lines.insert(0, line)
    if not any(lines):
        return table
    start = _find_footer_start(lines, min_match_count=1 if len(table.header) > 1 else 2)
    offset = len(table.records) - len(lines)
    if offset and _starts_with_id(table.header, table.records[offset - 1]):
        while start and _is_phrase_or_blank(table.records[offset + start - 1]):
            start -= 1
    while start < len(lines) and not lines[start]:  # Blank rows are counted with the others.
        start += 1
    if start == len(lines):
        return table
    return replace(
        table, records=table.records[: offset + start], footer_row_count=len(lines) - start
    )


def _get_line(row: Row) -> str | None:
    """Return the only text in `row`, "" if it is blank, or None if it has several values."""
    first, *others = [*filter(None, map(trim, row))] or [""]
    is_total = "total" in first.lower() and _is_footer_line(first)
    return first if not others or (is_total and all(map(_AGGREGATE.fullmatch, others))) else None


def _is_footer_line(line: str) -> bool:
    return len(line) <= _MAX_LINE_LENGTH and bool(_FOOTER_LINE.fullmatch(line))


def _find_footer_start(lines: Sequence[str], min_match_count: int) -> int:
    """Return the index in `lines` at which a footer starts, or their count if there is none."""
    matches = [index for index, line in enumerate(lines) if _is_footer_line(line)]
    # Salesforce writes its copyright line in every language, below the report's name.
    for index in matches[:1]:
        if "salesforce" in lines[index].lower() and sum(map(bool, lines[index:])) > 2:
            return max(index - 1, 0)
    if len(matches) < min_match_count:
        return len(lines)
    other_count = sum(map(bool, lines[matches[0] :])) - len(matches)
    return matches[0] if other_count < len(matches) else len(lines)


def _starts_with_id(header: Row, ticket: Row) -> bool:
    key = names.normalize_name(header[0])
    return (
        names.is_in_tiers(key, names.ID + names.FALLBACK_ID) and len(ticket[0].split(None, 1)) == 1
    )


def _is_phrase_or_blank(row: Row) -> bool:
    return not any(map(trim, row[1:])) and len(row[0].split(None, 1)) != 1
