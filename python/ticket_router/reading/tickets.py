"""The result of reading a file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path

from ticket_audit import trim
from ticket_router.column_names import ColumnNames
from ticket_router.reading.columns import Columns
from ticket_router.reading.lookup import get_column_index
from ticket_router.reading.names import PORT_NAMES, get_unique_names
from ticket_router.reading.table import Row
from ticket_router.reading.values import parse_labels


@dataclass(frozen=True)
class Tickets:
    """A file's tickets. `rows`, `texts`, `labels` and `ids` are parallel sequences.

    Args:
        source: The path that was read.
        sha256: The hash of the file's bytes.
        header: The column names, as written.
        columns: The indexes of the text, label and id columns.
        in_ports_format: Whether the ports read the same tickets from the unconverted file.
        notes: Decisions of the reader that the user should know.
        rows: The cells. Every row is as wide as the header.
        texts: The text columns, joined by line breaks.
        labels: The labels, which are all blank if there is no label column.
        ids: The ids. A row without one has its number, from 1.
        ragged: The indexes of rows with more cells than the header. The surplus is joined into the
            last cell, and the text and label are blank because their cells are unknown.
        as_saved: The rows before they were fitted to the header's width.
        empty_row_count: The skipped rows whose cells were all blank.
        repeated_header_count: The skipped rows that repeated the header.
    """

    source: Path
    sha256: str
    header: Row
    columns: Columns
    in_ports_format: bool
    notes: tuple[str, ...]
    rows: tuple[Row, ...] = field(repr=False)
    texts: tuple[str, ...] = field(repr=False)
    labels: tuple[str, ...] = field(repr=False)
    ids: tuple[str, ...] = field(repr=False)
    ragged: frozenset[int] = field(repr=False)
    as_saved: Sequence[Row] = field(repr=False)
    empty_row_count: int = 0
    repeated_header_count: int = 0

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def has_labels(self) -> bool:
        return self.columns.label is not None

    @property
    def column_names(self) -> ColumnNames:
        """The record to pass to `read_tickets` so that another file is read in the same way."""
        names, columns = get_unique_names(self.header), self.columns
        label, id_name = (
            None if index is None else names[index] for index in (columns.label, columns.id)
        )
        return ColumnNames(tuple(names[index] for index in columns.texts), label, id_name)

    def get_column_index(self, name: str) -> int:
        """Return the index of the column with this name or number, or raise ColumnError."""
        return get_column_index(self.header, name)

    def column(self, name: str) -> tuple[str, ...]:
        """Return each row's value in the column `name`. A JSON object's value is its name."""
        index = self.get_column_index(name)
        return tuple(parse_labels("", [row[index] for row in self.rows])[0])

    def records(self) -> Iterator[Row]:
        """Yield the header and rows in the ports' format. A row of the wrong width is unchanged."""
        text_index, label_index = self.columns.texts[-1], self.columns.label
        roles = {text_index: "text", label_index: "label", self.columns.id: "id"}
        reserved = {name for names in PORT_NAMES.values() for name in names}
        yield tuple(
            PORT_NAMES[roles[index]][0]
            if index in roles
            else (f"other_{trim(name)}" if trim(name).lower() in reserved else name)
            for index, name in enumerate(self.header)
        )
        width, resolved = len(self.header), {text_index: self.texts, label_index: self.labels}
        columns = [resolved.get(index, map(itemgetter(index), self.rows)) for index in range(width)]
        for saved, row in zip(self.as_saved, zip(*columns, strict=True), strict=True):
            yield row if len(saved) == width else saved
