"""The checks that `quick` skips: those that compare rows, train a model or read other columns."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ticket_audit import text_key, trim
from ticket_router import near_duplicates, privacy
from ticket_router.auditing import results
from ticket_router.auditing.columns import describe_column
from ticket_router.auditing.labels import agreement, is_second_label_column
from ticket_router.auditing.redaction import mask_id
from ticket_router.labels import merge_spellings
from ticket_router.reading import Tickets
from triage_common.formatting import truncate_text
from triage_common.progress import Progress

MIN_MODEL_ROWS = 30
MAX_MODEL_LABELS = 1_000
MAX_CLUSTER_EXAMPLES = 4
MAX_EXAMPLE_LENGTH = 300


class DeepChecks:
    """The checks of one file, with the merged labels and the clusters that they share."""

    def __init__(
        self, tickets: Tickets, similarity: float, workers: int, progress: Progress
    ) -> None:
        self._workers = workers
        self._tickets = tickets
        self._id_column = tickets.column_names.id
        self._similarity = similarity
        self._progress = progress
        self._labels, _ = merge_spellings(tickets.labels)
        self._labelled_rows = [
            row for row, text in enumerate(tickets.texts) if trim(text) and self._labels[row]
        ]
        progress("Finding near-duplicates")
        self._cluster_ids = near_duplicates.cluster(tickets.texts, similarity)

    def run_all(
        self, other: Tickets | None, second_label_index: int | None
    ) -> results.DeepCheckResults:
        """Run every check whose requirements the file meets.

        Args:
            other: The tickets in which to look for copies of the rows.
            second_label_index: The index of a column to compare with the label column.
        """
        can_train = not self.get_unmet_model_requirement()
        return results.DeepCheckResults(
            clusters=list(map(self._describe_cluster, near_duplicates.groups(self._cluster_ids))),
            overlap=None if other is None else self._find_overlap(other),
            agreements=dict(self._measure_agreements(second_label_index)),
            personal_data=list(self._find_personal_data()),
            columns=[describe_column(name, cells) for _, name, cells in self._iterate_metadata()],
            leaks=list(self._find_leaks(second_label_index)) if can_train else [],
            doubts=self._find_wrong_labels() if can_train else [],
            similarity=self._similarity,
            modelled=can_train,
        )

    def get_unmet_model_requirement(self) -> str | None:
        """Return what the checks that train a model need and the file lacks, or None."""
        label_count = len({self._labels[row] for row in self._labelled_rows})
        if len(set(self._cluster_ids[self._labelled_rows].tolist())) < MIN_MODEL_ROWS:
            return f"{MIN_MODEL_ROWS} distinct labelled tickets"
        if not 2 <= label_count <= min(MAX_MODEL_LABELS, len(self._labelled_rows) / 2):
            return f"2 to {MAX_MODEL_LABELS:,} labels, with an average of 2 or more tickets each"
        return None

    def _get_id(self, row: int) -> str:
        return mask_id(self._tickets.ids[row], self._id_column)

    def _build_example(self, row: int, masked_text: str | None = None) -> results.Example:
        text = privacy.mask(self._tickets.texts[row]) if masked_text is None else masked_text
        excerpt = truncate_text(" ".join(text.split()), MAX_EXAMPLE_LENGTH)
        return results.Example(row + 1, self._get_id(row), self._labels[row], excerpt)

    def _describe_cluster(self, rows: Sequence[int]) -> results.Cluster:
        # The first row of each label comes first, so that the examples show any conflict.
        first_rows = sorted({self._labels[row]: row for row in reversed(rows)}.values())
        example_rows = list(dict.fromkeys([*first_rows, *rows[:MAX_CLUSTER_EXAMPLES]]))
        return results.Cluster(
            rows=[row + 1 for row in rows],
            ids=[self._get_id(row) for row in rows],
            labels=dict(Counter(filter(None, (self._labels[row] for row in rows))).most_common()),
            examples=list(map(self._build_example, example_rows[:MAX_CLUSTER_EXAMPLES])),
        )

    def _find_overlap(self, other: Tickets) -> results.Overlap:
        self._progress(f"Comparing with {other.source.name}")
        texts = self._tickets.texts
        rows = near_duplicates.overlap(texts, other.texts, self._similarity)
        other_keys = set(map(text_key, other.texts))
        exact_count = sum(text_key(texts[row]) in other_keys for row in rows)
        return results.Overlap(other.source.name, exact_count, list(map(self._build_example, rows)))

    def _iterate_columns(self) -> Iterator[tuple[int, str, list[str]]]:
        """Yield the index, name and cells of each column that has a name or a value."""
        for index, name in enumerate(self._tickets.header):
            cells = [row[index] for row in self._tickets.rows]
            if trim(name) or any(cells):
                yield index, privacy.mask(trim(name)) or f"column {index + 1}", cells

    def _iterate_metadata(self) -> Iterator[tuple[int, str, list[str]]]:
        """Yield the columns other than the text, the label and the id."""
        roles = self._tickets.columns.roles
        return (column for column in self._iterate_columns() if column[0] not in roles)

    def _measure_agreements(
        self, second_label_index: int | None
    ) -> Iterator[tuple[str, results.Agreement]]:
        for index, name, cells in self._iterate_metadata():
            if index == second_label_index or is_second_label_column(cells, self._labels):
                yield name, agreement(self._labels, cells)

    def _find_personal_data(self) -> Iterator[results.PersonalData]:
        self._progress("Looking for personal data")
        roles = self._tickets.columns.roles
        for index, name, cells in self._iterate_columns():
            is_text = roles.get(index) == "text"
            context = "" if is_text else name
            matches = {
                cell: kinds for cell in set(cells) if (kinds := privacy.kinds(cell, column=context))
            }
            if matches and not is_text:
                matches = _discard_identifiers(matches, cells)
            for row, cell in enumerate(cells):
                if cell in matches:
                    example = self._build_example(row, privacy.mask(cell, column=context))
                    yield results.PersonalData(example, name, matches[cell])

    def _find_leaks(self, second_label_index: int | None) -> Iterator[results.Leak]:
        self._progress("Looking for columns that leak the label")
        rows = self._labelled_rows
        labels = [self._labels[row] for row in rows]
        for index, name, cells in self._iterate_columns():
            role = self._tickets.columns.roles.get(index)
            if role in ("text", "label") or index == second_label_index:
                continue
            from ticket_router.auditing.leaks import detect_leak  # Imports most of SciPy.

            # The prefix of an id such as BIL-1041 can leak. Its number only shows the sort order.
            values = [
                trim(cells[row]).rstrip("0123456789") if role == "id" else cells[row]
                for row in rows
            ]
            if leak := detect_leak(name, values, labels, self._cluster_ids[rows]):
                yield leak

    def _find_wrong_labels(self) -> list[results.SuspectedLabel]:
        from ticket_router.auditing.wrong_labels import find_wrong_labels  # Imports scikit-learn.

        rows = self._labelled_rows
        suspects = find_wrong_labels(
            [self._tickets.texts[row] for row in rows],
            [self._labels[row] for row in rows],
            self._cluster_ids[rows],
            self._progress,
            self._workers,
        )
        return [
            results.SuspectedLabel(self._build_example(rows[index]), label, probability, given)
            for index, label, probability, given in suspects
        ]


def _discard_identifiers(
    matches: dict[str, tuple[str, ...]], cells: Sequence[str]
) -> dict[str, tuple[str, ...]]:
    """Discard matches that are bare numbers, unless most bare numbers in `cells` match.

    One identifier in ten passes a card's checksum by chance.
    """
    bare_numbers = {cell for cell in set(cells) if trim(cell).isdecimal()}
    if len(bare_numbers & matches.keys()) > len(bare_numbers) / 2:
        return matches
    return {cell: kinds for cell, kinds in matches.items() if cell not in bare_numbers}
