"""Find likely wrong labels from the out-of-fold predictions of the router's model."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from ticket_router.calibration import fit_temperature, probabilities
from ticket_router.fitting.folds import assign_folds
from ticket_router.fitting.parallel import map_parallel
from ticket_router.fitting.svm import fit_classifier
from ticket_router.model.arrays import Array, Matrix
from ticket_router.model.preprocessing import extract_bodies
from ticket_router.model.terms import extract_terms
from ticket_router.model.vocabulary import Vocabulary
from triage_common.progress import Progress, ignore_progress

MIN_ODDS_RATIO = 10
"""A label is reported if the model finds another this many times as probable."""
MIN_TRAINING_ROWS_PER_LABEL = 3
MAX_CROSS_VALIDATION_ROWS = 20_000
MAX_CROSS_VALIDATION_CHARACTERS = 2_000_000
MIN_PARALLEL_ROWS = 2_000
MAX_TEXT_LENGTH = 600
ABSENT_LABEL_SCORE = -2.0
SEED = 42

type ScoredRows = tuple[Array, Array]
"""Row indexes, and a matrix with a score for each of those rows and each label."""
type Suspect = tuple[int, int, float, float]
"""As `find_wrong_labels` returns it, but with the index of the predicted label."""


def find_wrong_labels(
    texts: Sequence[str],
    labels: Sequence[str],
    cluster_ids: Array,
    progress: Progress = ignore_progress,
    workers: int = 1,
) -> list[tuple[int, str, float, float]]:
    """Score each row with a model that was not trained on it or on its near-duplicates.

    Args:
        texts: The text of each row.
        labels: The label of each row.
        cluster_ids: The near-duplicate cluster of each row.
        progress: Called with the name of each step as it starts.
        workers: The most processes to use. It does not affect the result.

    Returns:
        The row index, the predicted label, its probability and the given label's probability,
        for each likely wrong label, by decreasing odds ratio.
    """
    classes, y = np.unique(np.array(labels, dtype=object), return_inverse=True)
    prefixes = [text[:MAX_TEXT_LENGTH] for text in texts]
    relative_size = max(
        len(prefixes) / MAX_CROSS_VALIDATION_ROWS,
        sum(map(len, prefixes)) / MAX_CROSS_VALIDATION_CHARACTERS,
    )
    progress("Looking for wrong labels")
    if relative_size < 1:
        worker_count = workers if len(prefixes) >= MIN_PARALLEL_ROWS else 1
        suspects = _select_suspects(*_cross_validate(prefixes, y, cluster_ids, worker_count), y)
    else:
        # A fold is as large as the training set of the largest 3-fold cross-validation.
        fold_ids = assign_cluster_folds(cluster_ids, y, math.ceil(1.5 * relative_size))
        suspects = _find_with_two_models(prefixes, y, fold_ids, workers, progress)
    suspects.sort(key=lambda suspect: (suspect[3] / suspect[2], suspect[0]))
    return [(row, str(classes[code]), best, given) for row, code, best, given in suspects]


def assign_cluster_folds(cluster_ids: Array, y: Array, fold_count: int) -> Array:
    """Return the fold of each row, stratified by `y`, with each cluster in a single fold."""
    return assign_folds(np.unique(cluster_ids, return_inverse=True)[1], y, fold_count, SEED)


class _FoldModel:
    """The router's vocabulary and classifier, fitted on some of the rows."""

    def __init__(self, terms: Matrix, y: Array, label_count: int, worker_count: int = 1) -> None:
        self._label_counts = np.bincount(y, minlength=label_count)
        self._labels, codes = np.unique(y, return_inverse=True)
        self._classifier = None
        if len(self._labels) > 1:
            self._vocabulary = Vocabulary.fit(terms)
            features = self._vocabulary.weight_terms(terms).to_matrix()
            self._classifier, _ = fit_classifier(
                features, codes, seed=SEED, worker_count=worker_count
            )

    def score_rows(self, rows: Array, terms: Matrix, y: Array) -> ScoredRows:
        """Score those of `rows` whose label in `y` had enough training rows."""
        scores = np.full((len(rows), len(self._label_counts)), ABSENT_LABEL_SCORE)
        if self._classifier is None:
            return rows[:0], scores[:0]
        features = self._vocabulary.weight_terms(terms).to_matrix()
        scores[:, self._labels] = self._classifier.compute_scores(features)
        is_learned = self._label_counts[y] >= MIN_TRAINING_ROWS_PER_LABEL
        return rows[is_learned], scores[is_learned]


def _encode_texts(texts: Iterable[str]) -> Matrix:
    return extract_terms(extract_bodies(texts)).to_matrix()


def _select_suspects(rows: Array, scores: Array, y: Array) -> list[Suspect]:
    """Calibrate the `scores` of `rows`, and return those whose label in `y` is improbable."""
    label_probabilities = probabilities(scores, fit_temperature(scores, y[rows]))
    best = label_probabilities.max(axis=1)
    given = label_probabilities[np.arange(len(rows)), y[rows]]
    return [
        (int(rows[i]), int(scores[i].argmax()), float(best[i]), float(given[i]))
        for i in np.flatnonzero(best >= MIN_ODDS_RATIO * given)
    ]


def _cross_validate(
    texts: Sequence[str], y: Array, cluster_ids: Array, worker_count: int
) -> ScoredRows:
    terms = _encode_texts(texts)
    fold_ids = assign_cluster_folds(cluster_ids, y, 5 if len(texts) < 5_000 else 3)

    def score_fold(fold_id: int) -> ScoredRows:
        train, test = np.flatnonzero(fold_ids != fold_id), np.flatnonzero(fold_ids == fold_id)
        model = _FoldModel(terms[train], y[train], y.max() + 1, worker_count)
        return model.score_rows(test, terms[test], y[test])

    rows, scores = zip(*map(score_fold, np.unique(fold_ids)), strict=True)
    return np.concatenate(rows), np.concatenate(scores)


def _find_with_two_models(
    texts: Sequence[str], y: Array, fold_ids: Array, worker_count: int, progress: Progress
) -> list[Suspect]:
    """Score fold 0 with a model of fold 1, and every other fold with a model of fold 0.

    Training time and memory are then constant, however many folds there are.
    """
    folds = [np.flatnonzero(fold_ids == fold_id) for fold_id in np.unique(fold_ids)]
    if len(folds) < 2:
        return []

    def encode_fold(index: int) -> Matrix:
        return _encode_texts(texts[row] for row in folds[index].tolist())

    def fit_model(index: int) -> _FoldModel:
        return _FoldModel(encode_fold(index), y[folds[index]], y.max() + 1)

    models = map_parallel(fit_model, [0, 1], worker_count)

    def report_fold(index: int) -> None:
        progress(f"Looking for wrong labels, part {index + 1} of {len(folds)}")

    def check_fold(index: int) -> list[Suspect]:
        rows, model = folds[index], models[1 if index == 0 else 0]
        return _select_suspects(*model.score_rows(rows, encode_fold(index), y[rows]), y)

    return list(chain(*map_parallel(check_fold, range(len(folds)), worker_count, report_fold)))
