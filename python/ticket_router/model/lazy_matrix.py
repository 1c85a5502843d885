"""A stored sparse matrix that becomes dense only when enough of it is used."""

from functools import cached_property

import numpy as np

from ticket_router.model.arrays import Array, CsrArrays

MAX_EXPANDED_SHARE = 0.1
"""After `take` has expanded this share of the rows, the whole matrix is expanded and kept."""


class LazyMatrix:
    """Has the part of a two-dimensional array's interface that `multiply_rows` uses.

    One ticket reads a few hundred of a model's rows, and expanding all of them would take longer
    than the rest of loading.

    Args:
        stored: The non-zero entries. They must be consistent, as nothing here checks them.
    """

    def __init__(self, stored: CsrArrays) -> None:
        self._stored = stored
        self._taken_count = 0
        self.shape = stored.shape
        self.dtype = stored.data.dtype

    def take(self, indices: Array, axis: int) -> Array:
        """Return a dense copy of the rows at `indices`. `axis` must be 0."""
        self._taken_count += len(indices)
        if self._taken_count > MAX_EXPANDED_SHARE * self.shape[0]:
            return self._dense.take(indices, axis=axis)
        starts = self._stored.indptr[indices]
        lengths = self._stored.indptr[indices + 1] - starts
        offsets = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
        return self._expand_rows(lengths, offsets + np.arange(len(offsets)))

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> Array:
        return np.array(self._dense, dtype=dtype, copy=copy)

    @cached_property
    def _dense(self) -> Array:
        return self._expand_rows(np.diff(self._stored.indptr), slice(None))

    def _expand_rows(self, lengths: Array, entries: Array | slice) -> Array:
        """Return dense rows. Row i has the next `lengths[i]` of the stored `entries`."""
        dense = np.zeros((len(lengths), self.shape[1]), dtype=self.dtype)
        positions = np.repeat(np.arange(len(lengths)) * self.shape[1], lengths)
        positions += self._stored.indices[entries]
        dense.ravel()[positions] = self._stored.data[entries]
        return dense
