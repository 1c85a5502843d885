import numpy as np
from scipy import sparse

from ticket_router.model.arrays import CsrArrays
from ticket_router.model.lazy_matrix import LazyMatrix


def test_rows_are_equal_before_and_after_full_expansion():
    generator = np.random.default_rng(0)
    dense = generator.random((500, 4), dtype=np.float32) * (generator.random((500, 4)) < 0.3)
    stored = sparse.csr_array(dense)
    matrix = LazyMatrix(CsrArrays(stored.data, stored.indices, stored.indptr, stored.shape))
    for count in range(20):
        indices = generator.integers(500, size=count)
        rows = matrix.take(indices, axis=0)
        assert rows.dtype == dense.dtype
        assert np.array_equal(rows, dense[indices])
        rows += 1  # `multiply_rows` modifies its copy.
    assert np.array_equal(np.asarray(matrix), dense)
