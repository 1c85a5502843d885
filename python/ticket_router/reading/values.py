"""Turn JSON values into cells, and cells that hold objects or lists into labels."""

import ast
import json
import re
from collections.abc import Sequence

from ticket_audit import trim
from ticket_router.reading.names import UNASSIGNED_VALUES
from triage_common.csv_output import unescape_formula

# Numbers keep their spelling, because 1.10 and 1e1 may be labels.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)

_NAME_KEYS = ("display_value", "name", "value", "title", "login", "label", "displayName", "key")
_LITERAL_START = re.compile(r"""\{\s*["']|\[\s*["'{\]]""")
_MAX_PYTHON_LITERAL_LENGTH = 100_000
# A separator inside parentheses, as in "size (S, M)", or between digits, is part of a label.
LIST_SEPARATOR = re.compile(r"(?:[;|\n]|(?<!\d),|,(?!\d{3}))(?![^()]{0,100}\))")


def format_cell(value: object) -> str:
    """Return a JSON value as a cell. Lists and objects stay JSON, so that nothing is lost."""
    match value:
        case None:
            return ""
        case str(text) | [str(text)]:  # Labelling tools write "label": ["billing"].
            pass
        case {"type": "doc", "content": list()}:
            text = _extract_document_text(value).strip()
        case {"display_value": str(text), "value": _, **rest} if (
            not rest
        ):  # Every ServiceNow field.
            pass
        case _:
            text = json.dumps(value, ensure_ascii=False)
    # An export that truncates a text inside an emoji leaves an unpaired surrogate.
    return text if text.isascii() else text.encode(errors="replace").decode()


def parse_labels(
    column_key: str, cells: Sequence[str], *, split_lists: bool = False
) -> tuple[Sequence[str], int]:
    """Return the label in each cell, and the count of cells that hold more than one.

    Args:
        column_key: The normalized name of the column.
        cells: Its cells. The label of a JSON object is its name, and of a list, its first item.
        split_lists: Whether a cell such as "bug, ui" is a list.
    """
    distinct = set(cells)
    names = {cell: _parse_names(cell) for cell in distinct if _LITERAL_START.match(cell)}
    for cell in filter(LIST_SEPARATOR.search, distinct - names.keys() if split_lists else ()):
        names[cell] = [*filter(None, map(trim, LIST_SEPARATOR.split(cell)))]
    names |= {cell: [] for cell in UNASSIGNED_VALUES.get(column_key, ())}
    if names.keys().isdisjoint(cells):
        return cells, 0
    labels = [next(iter(names[cell]), "") if cell in names else cell for cell in cells]
    return labels, sum(len(names.get(cell, ())) > 1 for cell in cells)


def unescape_labels(labels: Sequence[str]) -> Sequence[str]:
    """Return `labels` without the apostrophe that keeps a spreadsheet from running "@billing".

    The output of `route` has it, and so does a part that was copied without its manifest.
    """
    if all(unescape_formula(label) == label for label in set(labels)):
        return labels
    return list(map(unescape_formula, labels))


def _parse_names(cell: str) -> list[str]:
    try:
        return [format_cell(name) for name in _extract_names(_decode_literal(cell))]
    except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
        return [cell]


def _decode_literal(cell: str) -> object:
    """Decode JSON, or the Python literal that pandas writes for a list, such as ['bug', 'ui']."""
    try:
        return DECODER.decode(cell)
    except ValueError:
        if len(cell) > _MAX_PYTHON_LITERAL_LENGTH:
            raise
        return ast.literal_eval(cell)


def _extract_names(value: object) -> list[str]:
    match value:
        case None:
            return []
        case list(items) | {"nodes": list(items)} | {"edges": list(items)}:
            return [name for item in items for name in _extract_names(item)]
        case {"node": node}:
            return _extract_names(node)
        case dict() if key := next((key for key in _NAME_KEYS if key in value), None):
            return _extract_names(value[key])
    return [format_cell(value)]


def _extract_document_text(node: object) -> str:
    """Return the text of a node in Atlassian Document Format, which Jira's API uses."""
    match node:
        case {"text": str(text)} | {"attrs": {"text": str(text)}} | {"attrs": {"url": str(text)}}:
            return text
        case {"content": list(children)}:
            return "".join(map(_extract_document_text, children)).rstrip("\n") + "\n"
        case {"type": "hardBreak"}:
            return "\n"
    return ""
