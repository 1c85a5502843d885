"""Locate the header among a file's first records, and tell a header from a row of data."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from statistics import mode

from ticket_audit import trim
from ticket_router.reading import names
from ticket_router.reading.table import Row

MAX_HEADER_ROW = 50
"""The header is among this many records."""

_EXPECTED_SCORE, _TEXT_SCORE, _OTHER_SCORE = 10, 3, 1
_TEXT_NAMES = frozenset[str]().union(*names.BODY, *names.SUBJECT)
_FALLBACK_TEXT_NAMES = frozenset[str]().union(*names.FALLBACK_TEXT)
_OTHER_NAMES = _FALLBACK_TEXT_NAMES.union(*names.LABEL, *names.ID, *names.FALLBACK_ID)
_MIN_SENTENCE_WORDS = 4
# A number, a date, a ticket key such as INC0012 or AB-7, an email address or a URL.
_VALUE = re.compile(r"[-+(]?\d[\d\s.,:/()TZ+-]*$|[A-Z]+(?:-\d+|\d{4,})$|.*\w@\w|https?://")


@dataclass(frozen=True)
class HeaderFinder:
    """Finds the header of one file.

    Args:
        expected_keys: The normalized column names that the caller gave or recorded.
        no_header: Whether the caller says that the file has no header.
    """

    expected_keys: Collection[str] = ()
    no_header: bool = False

    def score(self, record: Sequence[str]) -> int:
        """Return how strongly the cells of `record` resemble column names."""
        return sum(map(self._score_key, set(map(names.normalize_name, record))))

    def names_text(self, cells: Iterable[str]) -> bool:
        """Return whether any of `cells` is an expected name or a usual name for the text."""
        return any(self._score_key(names.normalize_name(cell)) >= _TEXT_SCORE for cell in cells)

    def names_label(self, cells: Iterable[str]) -> bool:
        """Return whether any of `cells` is a usual name for the label."""
        return any(names.is_in_tiers(names.normalize_name(cell), names.LABEL) for cell in cells)

    def locate(self, records: Sequence[Sequence[str]]) -> tuple[Row, int]:
        """Return the header, and how many of the first `records` precede the tickets."""
        if self.no_header:
            width = mode(len(record) for record in records)
            return tuple(names.get_unique_names([""] * width)), 0
        index = self._find_index(records)
        return tuple(records[index]), index + 1

    def is_data(self, header: Row, records: Sequence[Row]) -> bool:
        """Return whether `header` is the first ticket of a file that has no header."""
        if self.no_header or header == tuple(map(str, range(len(header)))):  # pandas' default.
            return False
        keys, recurring_keys = _normalize_header(header, records)
        if self._is_certain_header(keys, recurring_keys):
            return False
        known_count = sum(bool(self._score_key(key)) for key in keys)
        has_value = any(map(_is_value, header))
        has_sentence = any(
            _is_sentence(cell) and _holds_prose(records, index) for index, cell in enumerate(header)
        )
        if _TEXT_NAMES.intersection(keys):
            return has_sentence and not _TEXT_NAMES.intersection(keys) - recurring_keys
        if _FALLBACK_TEXT_NAMES & recurring_keys:  # "question" is a value of its column.
            return True
        if known_count >= 3 and not recurring_keys:
            return False
        if not has_value and any(
            trim(cell) and _holds_values(records, index) for index, cell in enumerate(header)
        ):
            return False  # A name above a column of dates or numbers.
        return has_value or has_sentence or (bool(recurring_keys) and known_count < 2)

    def find_doubtful_text_column(self, header: Row, records: Sequence[Row]) -> int | None:
        """Return the index of a column that `header` names as the text, but that holds categories.

        The first ticket of a file with no header, such as "help,question,team", has that effect.
        The result is None unless a column with an unknown name holds longer text.
        """
        keys, recurring_keys = _normalize_header(header, records)
        if self.no_header or self._is_certain_header(keys, recurring_keys):
            return None
        text_keys = _TEXT_NAMES.intersection(keys) or _FALLBACK_TEXT_NAMES.intersection(keys)
        texts = [index for index, key in enumerate(keys) if key in text_keys]
        if not texts or not all(_holds_categories(records, index) for index in texts):
            return None
        if text_keys <= _TEXT_NAMES:  # A form's "Subject" may be a category, so require more.
            has_data = any(_is_sentence(cell) or _is_value(cell) for cell in header)
            if not (has_data or text_keys <= recurring_keys):
                return None
        elif sum(bool(self._score_key(key)) for key in keys) > 3:
            return None
        text_length = max(sum(map(len, _sample_cells(records, index))) for index in texts)
        has_longer_text = any(
            trim(header[index])
            and not self._score_key(key)
            and _holds_messages(records, index)
            and sum(map(len, _sample_cells(records, index))) > text_length
            for index, key in enumerate(keys)
        )
        return texts[0] if has_longer_text else None

    def _is_certain_header(self, keys: Sequence[str], recurring_keys: set[str]) -> bool:
        has_label = "label" in keys and ("text" in keys or "label" not in recurring_keys)
        return has_label or any(key in self.expected_keys for key in keys)

    def _score_key(self, key: str) -> int:
        if key in self.expected_keys:
            return _EXPECTED_SCORE
        return _TEXT_SCORE if key in _TEXT_NAMES else _OTHER_SCORE * (key in _OTHER_NAMES)

    def _find_index(self, records: Sequence[Sequence[str]]) -> int:
        # A title fills fewer columns than the table, so the first full row ends the search.
        filled = [[index for index, cell in enumerate(row) if trim(cell)] for row in records]
        if not any(filled):
            return 0
        width = mode(indexes[-1] for indexes in filled if indexes) + 1
        full_rows = (
            index
            for index, indexes in enumerate(filled)
            if indexes and indexes[-1] + 1 >= width and (len(indexes) > 1 or width <= 2)
        )
        first_full = next(full_rows, 0)
        scores = list(map(self.score, records))
        best = max((first_full, *range(first_full)), key=scores.__getitem__)
        if scores[best] > _TEXT_SCORE:
            return best
        # A title as wide as the table gives way only to a row that cannot be a ticket.
        is_title = len(filled[best]) == 1 or any(map(_is_value, records[best]))
        for index in range(first_full + 1, len(records)):
            row = tuple(records[index])
            if (
                scores[index] > _TEXT_SCORE
                and (scores[best] < _TEXT_SCORE or len(filled[best]) == 1)
                and (
                    is_title
                    or scores[index] > _TEXT_SCORE + 1
                    or "label" in map(names.normalize_name, row)
                )
                and not any(_is_sentence(cell) or _is_value(cell) for cell in row)
                and not _find_recurring_cells(row, records)
            ):
                return index
        return best


def _normalize_header(header: Row, records: Sequence[Row]) -> tuple[list[str], set[str]]:
    """Return the normalized names, and those whose cell recurs in its column."""
    keys = list(map(names.normalize_name, header))
    return keys, {keys[index] for index in _find_recurring_cells(header, records)}


def _is_value(cell: str) -> bool:
    return bool(_VALUE.match(trim(cell[:200])))


def _is_sentence(cell: str) -> bool:
    return len(cell.split(maxsplit=_MIN_SENTENCE_WORDS)) >= _MIN_SENTENCE_WORDS


def _sample_cells(records: Sequence[Row], index: int) -> list[str]:
    return [row[index] for row in records[:MAX_HEADER_ROW] if index < len(row)]


def _holds_categories(records: Sequence[Row], index: int) -> bool:
    """Return whether a column's cells are single words, or short phrases that repeat."""
    cells = [*filter(None, map(trim, _sample_cells(records, index)))]
    if not cells or any(map(_is_sentence, cells)):
        return False
    word_count = sum(cell.isascii() and " " not in cell for cell in cells)
    return 2 * word_count >= len(cells) or 2 * len(set(cells)) <= len(cells)


def _holds_messages(records: Sequence[Row], index: int) -> bool:
    """Return whether a column's cells are mostly distinct phrases that are not proper names."""
    cells = _sample_cells(records, index)
    messages = {
        cell
        for cell in map(trim, cells)
        if (" " in cell or not cell.isascii())
        and not (cell.istitle() or _VALUE.fullmatch(cell[:200]))
    }
    return 2 * len(messages) >= len(cells)


def _holds_values(records: Sequence[Row], index: int) -> bool:
    cells = _sample_cells(records, index)
    return len(cells) > 1 and all(_is_value(cell) and not _is_sentence(cell) for cell in cells)


def _holds_prose(records: Sequence[Row], index: int) -> bool:
    """Return whether a column's cells are mostly distinct phrases, unlike dates or categories."""
    cells = _sample_cells(records, index)
    phrases = {cell for cell in cells if " " in trim(cell) and not _VALUE.fullmatch(cell[:200])}
    return 2 * len(phrases) >= len(cells)


def _find_recurring_cells(row: Row, records: Sequence[Sequence[str]]) -> set[int]:
    """Return the indexes of the cells of `row` that other records have in the same column."""
    return {
        index
        for record in records[:MAX_HEADER_ROW]
        if tuple(record) != row
        for index, (cell, other) in enumerate(zip(row, record, strict=False))
        if cell == other and trim(cell)
    }
