"""The terms that occurred in training, and their inverse document frequency weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ticket_router.model.arrays import (
    Array,
    CsrArrays,
    SparseRows,
    slice_rows,
    split_batches,
    stack_rows,
)
from ticket_router.model.terms import (
    BLOCK_SIZE,
    COLUMN_COUNT,
    HASH_BITS,
    TERM_KINDS,
    hash_words,
    split_words,
)

MAX_TERMS_PER_KIND = 100_000
MAX_SORTED_TERMS = 1_000_000
BATCH_TERMS = 200_000  # Small enough for the intermediate arrays to stay in the CPU cache.
# A sentence embedding, if there is one, is a last block after the terms.
BLOCK_NORMS = {"words": 0.4, "bigrams": 0.45, "characters": 1.0, "pairs": 0.8, "embedding": 1.5}


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Maps hashed columns to weighted features.

    Attributes:
        columns: The hashed column of each feature, ascending.
        document_counts: The number of training rows that had each feature.
        row_count: The number of training rows.
    """

    columns: Array
    document_counts: Array
    row_count: int

    @classmethod
    def fit(cls, terms: SparseRows) -> Self:
        """Select the most frequent terms of each kind in the training rows `terms`."""
        columns, counts = _count_columns(terms)
        blocks = columns >> HASH_BITS
        selected = []
        for block, kind in enumerate(TERM_KINDS):
            # Most pairs occur once, and those add nothing to their words.
            min_count = 2 if kind == "pairs" else 1
            present = np.flatnonzero((blocks == block) & (counts >= min_count))
            most_frequent = np.argsort(-counts[present], kind="stable")[:MAX_TERMS_PER_KIND]
            selected.append(np.sort(present[most_frequent]))
        # Every row has an entry in each embedding column, even if its value is zero.
        kept = np.concatenate([*selected, np.flatnonzero(columns >= COLUMN_COUNT)])
        return cls(columns[kept].astype(np.int32), counts[kept].astype(np.int32), terms.shape[0])

    def refit(self, terms: SparseRows) -> Self:
        """Return the vocabulary of some of the training rows, encoded as `terms`."""
        return self.fit(terms)

    def weight_terms(self, terms: SparseRows) -> CsrArrays:
        """Drop unknown `terms`, weight the others by IDF, and scale each block to its norm."""
        batches = split_batches(np.diff(terms.indptr), BATCH_TERMS)
        return stack_rows([self._weight_batch(slice_rows(terms, rows)) for rows in batches])

    def split_words(self, body: str) -> list[str]:
        """Return the words of `body`, as they were counted in training."""
        return split_words(body)

    def get_word_counts(self, words: Sequence[str]) -> Array:
        """Return the number of training rows that had each of `words`."""
        return np.pad(self.document_counts, (1, 0))[self._feature_numbers[hash_words(words)]]

    def compute_new_word_shares(self, terms: SparseRows) -> Array:
        """Return the share of each row's words that no training row had, or 1 with no words."""
        word_entries = np.flatnonzero(terms.indices < BLOCK_SIZE)
        known_entries = word_entries[self._feature_numbers[terms.indices[word_entries]] > 0]
        word_counts = np.diff(np.searchsorted(word_entries, terms.indptr))
        known_counts = np.diff(np.searchsorted(known_entries, terms.indptr))
        shares: Array = 1 - known_counts / np.maximum(word_counts, 1)
        return shares

    def _weight_batch(self, terms: CsrArrays) -> CsrArrays:
        row_count = terms.shape[0]
        numbers = self._feature_numbers.take(terms.indices)
        known = np.flatnonzero(numbers > 0)
        indptr = np.searchsorted(known, terms.indptr).astype(np.int32)
        features = np.subtract(numbers.take(known), 1, dtype=np.int32)
        values = self._idf.take(features) * terms.data.take(known)

        # A segment is one block of one row.
        targets = np.array([BLOCK_NORMS[kind] for kind in (*TERM_KINDS, "embedding")])
        segments = np.repeat(np.arange(row_count) * len(targets), np.diff(indptr))
        segments += terms.indices.take(known) >> HASH_BITS
        norms = np.sqrt(np.bincount(segments, values**2, minlength=row_count * len(targets)))
        values *= (np.tile(targets, row_count) / np.maximum(norms, 1e-12)).take(segments)
        return CsrArrays(values, features, indptr, (row_count, len(self.columns)))

    @cached_property
    def _idf(self) -> Array:
        idf: Array = np.log((1 + self.row_count) / (1 + self.document_counts), dtype=np.float32) + 1
        return idf

    @cached_property
    def _feature_numbers(self) -> Array:
        """Each hashed column's index in `columns` plus 1, or 0 if it is not there."""
        numbers = np.zeros(COLUMN_COUNT + BLOCK_SIZE, dtype=np.min_scalar_type(len(self.columns)))
        numbers[self.columns] = np.arange(1, len(self.columns) + 1)
        return numbers

    def __reduce__(self) -> tuple[type[Self], tuple[Array, Array, int]]:
        # The cached lookup table is up to 20 MB, and faster to rebuild than to pickle.
        return type(self), (self.columns, self.document_counts, self.row_count)


def _count_columns(terms: SparseRows) -> tuple[Array, Array]:
    """Return the columns that have entries, ascending, and the entry count of each."""
    if len(terms.indices) <= MAX_SORTED_TERMS:  # Sorting these is faster than clearing a table.
        return np.unique(terms.indices, return_counts=True)
    counts = np.zeros(terms.shape[1], dtype=np.int32)
    np.add.at(counts, terms.indices, np.int32(1))
    columns = np.flatnonzero(counts > 0)
    return columns, counts[columns]
