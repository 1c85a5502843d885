"""Fit one linear SVM for each label by hard negative mining, and add naive Bayes weights.

A row far on the correct side of an SVM's margin has no effect on it. So each label is first fitted
against the rows most similar to its own, then against the rows that the first fit found hard.
With many labels, this nearly equals a full one-vs-rest fit for a fraction of the work.
"""

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs_fast import inplace_csr_row_normalize_l2

from ticket_router.fitting.liblinear import fit_binary_svm
from ticket_router.fitting.parallel import map_parallel
from ticket_router.model.arrays import Array, Matrix
from ticket_router.model.classifier import Classifier
from ticket_router.model.neighbours import NeighbourIndex

DEFAULT_C = 0.5
POSITIVE_WEIGHT = 3.0
MIN_NEGATIVE_SAMPLES = 400
NEGATIVES_PER_POSITIVE = 3
SAMPLE_STRIDE = 80
MIN_HARD_MARGIN = -1.05
TOLERANCE = 0.5
BAYES_WEIGHT = 0.5
BAYES_SMOOTHING = 0.01


def fit_classifier(
    features: Matrix,
    codes: Array,
    *,
    seed: int,
    C: float = DEFAULT_C,
    use_neighbours: bool = False,
    prior_margins: Array | None = None,
    worker_count: int = 1,
) -> tuple[Classifier, Array]:
    """Return the classifier, and the SVM margins for each row and label.

    Args:
        features: The weighted training rows.
        codes: Each row's label index. Every index from 0 to the maximum occurs.
        seed: The random seed of the solver.
        C: The inverse regularisation strength.
        use_neighbours: Add nearest-neighbour scores on the embedding columns, not naive Bayes.
        prior_margins: Margins from an earlier fit, which select the hard rows in place of a first
            round. They are returned unchanged.
        worker_count: The number of processes. It does not affect the result.
    """
    is_positive = codes == np.arange(codes.max() + 1)[:, np.newaxis]
    label_sums = sparse.csr_array(is_positive) @ features

    def fit_round(is_selected: Array) -> Classifier:
        return _fit_labels(features, is_positive, is_selected, C, seed, worker_count)

    if len(is_positive) == 1 or not features.shape[1]:
        coefficients = np.zeros((features.shape[1], len(is_positive)), dtype=np.float32)
        svms = Classifier(coefficients, np.zeros(len(is_positive), dtype=np.float32))
    elif prior_margins is not None:
        svms = fit_round(prior_margins.T > MIN_HARD_MARGIN)
    else:
        counts = np.maximum(MIN_NEGATIVE_SAMPLES, NEGATIVES_PER_POSITIVE * is_positive.sum(axis=1))
        similarities = (features @ normalize_rows(label_sums).T.toarray(order="C")).T
        is_selected = is_positive | _mark_highest(similarities, counts)
        is_selected[:, ::SAMPLE_STRIDE] = True
        svms = fit_round(is_selected)
        if not is_selected.all():
            margins = svms.compute_scores(features).T
            is_hardest = _mark_highest(np.where(is_selected, -np.inf, margins), counts)
            svms = fit_round(is_selected & (margins > MIN_HARD_MARGIN) | is_hardest)

    margins = svms.compute_scores(features) if prior_margins is None else prior_margins
    if use_neighbours:
        neighbours = NeighbourIndex.fit(features, codes)
        return Classifier(svms.coefficients, svms.intercepts, neighbours), margins
    _add_naive_bayes(np.asarray(svms.coefficients), label_sums, len(codes))
    return svms, margins


def normalize_rows(matrix: Matrix) -> Matrix:
    """Return a copy of `matrix` whose non-empty rows have unit length."""
    normalized = matrix.copy()
    inplace_csr_row_normalize_l2(normalized)  # `sklearn.preprocessing` is slow to import.
    return normalized


def _fit_labels(
    features: Matrix, is_positive: Array, is_selected: Array, C: float, seed: int, worker_count: int
) -> Classifier:
    """Fit each label's positive rows against its selected rows. Both masks are labels by rows."""
    label_count, row_count = is_positive.shape
    # The square root is halfway between equal weights for rows and equal weights for labels.
    positive_weights = POSITIVE_WEIGHT * np.sqrt(row_count / label_count / is_positive.sum(axis=1))

    def fit_label(label: int) -> tuple[Array, Array, float]:
        rows = np.flatnonzero(is_selected[label] | is_positive[label])
        if is_positive[label, rows].all():  # An SVM needs negative rows.
            rows = np.arange(row_count)
        targets = is_positive[label, rows]
        sample_weights = np.where(targets, positive_weights[label], 1)
        weights, intercept = fit_binary_svm(
            features[rows], targets, sample_weights, C=C, tolerance=TOLERANCE, seed=seed
        )
        nonzero = np.flatnonzero(weights != 0).astype(np.int32)
        return nonzero, weights[nonzero], intercept

    coefficients = np.zeros((features.shape[1], label_count), dtype=np.float32)
    intercepts = np.zeros(label_count, dtype=np.float32)
    results = map_parallel(fit_label, range(label_count), worker_count)
    for label, (nonzero, weights, intercept) in enumerate(results):
        coefficients[nonzero, label], intercepts[label] = weights, intercept
    return Classifier(coefficients, intercepts)


def _add_naive_bayes(coefficients: Array, label_sums: Matrix, row_count: int) -> None:
    """Add multinomial naive Bayes log-weights, scaled by BAYES_WEIGHT, to `coefficients`.

    Unlike the SVM's weights, they depend on the rows that are far from the margin.
    """
    totals = label_sums.sum(axis=1)
    labels = np.repeat(np.arange(len(totals)), np.diff(label_sums.indptr))
    log_weights = np.log1p(label_sums.data * totals.mean() / totals[labels] / BAYES_SMOOTHING)
    mean_row_sum = max(totals.sum() / row_count, 1)
    coefficients[label_sums.indices, labels] += BAYES_WEIGHT * log_weights / mean_row_sum


def _mark_highest(scores: Array, counts: Array) -> Array:
    """Mark the `counts[label]` highest scores in each label's row, and any that tie with them."""
    ranks = np.maximum(scores.shape[1] - counts, 0)
    minimums = [np.partition(row, rank)[rank] for row, rank in zip(scores, ranks, strict=True)]
    is_marked: Array = scores >= np.array(minimums)[:, np.newaxis]
    return is_marked
