"""Parse JSON: one object a line, a list of objects, or pages of an API's responses."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ticket_router.errors import UserError
from ticket_router.reading.header import HeaderFinder
from ticket_router.reading.limits import MAX_CELL_LENGTH, require_within_limit
from ticket_router.reading.names import CONTAINER_KEYS, MULTI_VALUED_LABELS, normalize_name
from ticket_router.reading.table import Table, collect_rows
from ticket_router.reading.values import DECODER, LIST_SEPARATOR, format_cell

JSON_START = re.compile(r'\s*(?:(?:\[\s*)*\{\s*["}]|\[\s*\]\s*$)')

_NEXT_STEP = 'Give each ticket as a whole object, such as {"text": "...", "label": "..."}.'
_WHITESPACE = re.compile(r"\s*")
_LIST_KEYS = (
    *("tickets", "issues", "result", "results", "records", "items"),
    *("data", "value", "values", "rows", "examples", "nodes", "edges", "hits"),
)
_MAX_WRAPPER_DEPTH = 4

JsonObject = dict[str, Any]


def read_json(source: str, content: str, finder: HeaderFinder, first_line: int = 1) -> Table:
    """Return the objects in `content` as rows. Every key of any object is a column.

    Args:
        source: The name of the input, for messages.
        content: One or more JSON values.
        finder: Recognises the keys of a ticket, which tells it from a wrapper.
        first_line: The line number at which `content` starts.
    """
    indexes: dict[str, int] = {}

    def generate_rows() -> Iterator[list[str]]:
        for ticket in _generate_tickets(source, content, finder, first_line):
            cells = {
                indexes.setdefault(key, len(indexes)): format_cell(value)
                for key, value in _flatten(ticket)
            }
            longest = max(map(len, cells.values()), default=0)
            require_within_limit(source, longest, MAX_CELL_LENGTH, "characters in a cell")
            yield [cells.get(index, "") for index in range(len(indexes))]

    try:
        rows = collect_rows(source, generate_rows())
    except json.JSONDecodeError as error:
        line = first_line + content.count("\n", 0, min(error.pos, len(content.rstrip())))
        raise UserError(f"Line {line} of {source} is not valid JSON.", _NEXT_STEP) from None
    except RecursionError:
        raise UserError(f"The JSON in {source} is nested too deeply.", _NEXT_STEP) from None
    if rows and len(rows[0]) < len(indexes):
        rows = collect_rows(source, (row + ("",) * (len(indexes) - len(row)) for row in rows))
    return Table(tuple(map(format_cell, indexes)), rows, has_keys=True)


def _generate_tickets(
    source: str, content: str, finder: HeaderFinder, first_line: int
) -> Iterator[JsonObject]:
    ticket_keys: set[str] = set()
    end = 0
    while (start := _skip_whitespace(content, end)) < len(content):
        value, end = DECODER.raw_decode(content, start)
        if isinstance(value, dict) and not (ticket_keys and value.keys() == ticket_keys):
            wrapped = _convert_data_frame(value, finder) or _find_wrapped_list(value, finder)
            if wrapped is None:
                ticket_keys = set(value)
            else:
                value = wrapped
        for item in _flatten_pages(value):
            if not isinstance(item, dict):
                line = first_line + content.count("\n", 0, start)
                location = "Line" if item is value else "An item of the list on line"
                raise UserError(f"{location} {line} of {source} is not a JSON object.", _NEXT_STEP)
            yield item


def _skip_whitespace(content: str, start: int) -> int:
    match = _WHITESPACE.match(content, start)
    return match.end() if match else start


def _flatten_pages(value: object) -> Iterator[object]:
    if isinstance(value, list):
        for item in value:
            yield from _flatten_pages(item)
    else:
        yield value


def _convert_data_frame(value: JsonObject, finder: HeaderFinder) -> list[Any] | None:
    """Return the rows of a table that is stored by column or by key, as pandas writes them."""
    match value:
        case {"columns": [str(), *_] as names, "data": [list(), *_] as rows}:
            if all(isinstance(row, list) and len(row) == len(names) for row in rows):
                return [dict(zip(map(str, names), row, strict=True)) for row in rows]
    children = list(value.values())
    if children and all(isinstance(child, dict) for child in children):
        if all(key.isdigit() for child in children for key in child):
            keys = dict.fromkeys(key for child in children for key in child)
            return [{name: column.get(key) for name, column in value.items()} for key in keys]
        if (
            len(children) > 1
            and not finder.names_text(value)
            and all(map(finder.names_text, children))
        ):
            return children
    if (
        len(children) > 1
        and finder.names_text(value)
        and all(isinstance(child, list) and len(child) == len(children[0]) for child in children)
    ):
        return [dict(zip(value, row, strict=True)) for row in zip(*children, strict=True)]
    return None


def _find_wrapped_list(wrapper: JsonObject, finder: HeaderFinder) -> list[Any] | None:
    """Return the list of tickets inside `wrapper`, or None if `wrapper` is itself a ticket."""
    candidates = [
        (key, [name for item in items[:1] for name, _ in _flatten(item)], items)
        for key, items in _find_lists(wrapper, _MAX_WRAPPER_DEPTH)
        if items or key in _LIST_KEYS
    ]
    if not candidates:
        return None
    key, item_keys, items = max(
        candidates, key=lambda candidate: (candidate[0] in _LIST_KEYS, finder.score(candidate[1]))
    )
    fields = dict(_flatten(wrapper))
    if finder.names_text(fields):
        # {"message": "OK", "data": [...]} is a wrapper, but a ticket may list an order's "items".
        is_wrapper = (
            key in _LIST_KEYS
            and finder.names_text(item_keys)
            and not finder.names_label(fields)
            and (key != "items" or finder.names_label(item_keys))
        )
    else:
        has_prose = any(isinstance(value, str) and " " in value for value in fields.values())
        is_wrapper = key in _LIST_KEYS or not (has_prose or finder.names_label(fields))
    return items if is_wrapper else None


def _find_lists(value: JsonObject, max_depth: int) -> Iterator[tuple[str, list[Any]]]:
    for key, child in value.items():
        if isinstance(child, list) and (not child or isinstance(child[0], dict)):
            yield key, child
        elif isinstance(child, dict) and max_depth:
            yield from _find_lists(child, max_depth - 1)


def _flatten(ticket: JsonObject, prefix: str = "") -> Iterator[tuple[str, object]]:
    """Yield the keys and values, with those of a container as in "fields.summary"."""
    for key, value in ticket.items():
        if key in CONTAINER_KEYS and isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        elif type(value) is list and _is_one_label_with_separator(key, value):
            yield prefix + key, json.dumps(value, ensure_ascii=False)
        else:
            yield prefix + key, value


def _is_one_label_with_separator(key: str, items: list[Any]) -> bool:
    """Return whether `items` must stay a JSON list: as a plain cell, "a, b" would be two labels."""
    match items:
        case [str(label)] if LIST_SEPARATOR.search(label):
            return normalize_name(key) in MULTI_VALUED_LABELS
    return False
