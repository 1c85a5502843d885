"""Array types, and sparse rows that need no SciPy import."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from ticket_router.model.lazy_matrix import LazyMatrix

MIN_SCIPY_ROWS = 2_000

type Array = NDArray[Any]
type Matrix = csr_array[Any, tuple[int, int]]
type SparseRows = CsrArrays | Matrix


@dataclass(frozen=True)
class CsrArrays:
    """A matrix in compressed sparse row form, with the attribute names of SciPy's `csr_array`."""

    data: Array
    indices: Array
    indptr: Array
    shape: tuple[int, int]

    def to_matrix(self) -> Matrix:
        """Return a SciPy matrix that shares these arrays."""
        from scipy.sparse import csr_array

        return csr_array((self.data, self.indices, self.indptr), shape=self.shape)


def slice_rows(matrix: SparseRows, rows: slice) -> CsrArrays:
    """Return a view of consecutive rows. `rows` has an explicit start and stop."""
    indptr = matrix.indptr[rows.start : rows.stop + 1]
    entries = slice(indptr[0], indptr[-1])
    shape = (len(indptr) - 1, matrix.shape[1])
    return CsrArrays(matrix.data[entries], matrix.indices[entries], indptr - indptr[0], shape)


def stack_rows(parts: Sequence[CsrArrays]) -> CsrArrays:
    """Concatenate one or more matrices vertically."""
    if len(parts) == 1:
        return parts[0]
    lengths = np.concatenate([[0], *(np.diff(part.indptr) for part in parts)])
    return CsrArrays(
        np.concatenate([part.data for part in parts]),
        np.concatenate([part.indices for part in parts]),
        np.cumsum(lengths, dtype=np.int32),
        (len(lengths) - 1, parts[0].shape[1]),
    )


def append_columns(matrix: CsrArrays, dense: Array) -> CsrArrays:
    """Concatenate `matrix` and the two-dimensional array `dense` horizontally."""
    row_count, width = dense.shape
    positions = np.repeat(matrix.indptr[1:], width)
    columns = np.tile(np.arange(width) + matrix.shape[1], row_count)
    return CsrArrays(
        np.insert(matrix.data.astype(dense.dtype), positions, dense.ravel()),
        np.insert(matrix.indices, positions, columns),
        matrix.indptr + width * np.arange(row_count + 1, dtype=np.int32),
        (row_count, matrix.shape[1] + width),
    )


def multiply_rows(matrix: SparseRows, dense: Array | LazyMatrix) -> Array:
    """Return `matrix @ dense`, where `dense` is two-dimensional.

    A few rows do not repay SciPy's import time. The loop adds in the same order as SciPy does.
    """
    if not isinstance(matrix, CsrArrays):
        return np.asarray(matrix @ np.asarray(dense))
    if matrix.shape[0] >= MIN_SCIPY_ROWS:
        return np.asarray(matrix.to_matrix() @ np.asarray(dense))
    product = np.empty((matrix.shape[0], dense.shape[1]), dtype=dense.dtype)
    values = matrix.data[:, np.newaxis]
    for row, (start, stop) in enumerate(pairwise(matrix.indptr.tolist())):
        summands = dense.take(matrix.indices[start:stop], axis=0)
        summands *= values[start:stop]
        np.add.reduce(summands, axis=0, out=product[row])
    return product


def split_batches(sizes: ArrayLike, batch_size: int) -> Iterator[slice]:
    """Yield slices of rows whose `sizes` total about `batch_size`. No rows give one empty slice."""
    batch_indexes = np.cumsum(sizes) // batch_size
    boundaries = np.flatnonzero(np.diff(batch_indexes)) + 1
    return (slice(*ends) for ends in pairwise([0, *boundaries.tolist(), len(batch_indexes)]))
