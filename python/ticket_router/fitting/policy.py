"""Fit what decides between routing and review: the calibration, the gate and the threshold."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy.optimize  # noqa: F401 (Calibration needs it. Here, its import overlaps other work.)

from ticket_router.calibration import Calibration
from ticket_router.fitting import gate as gating
from ticket_router.fitting.validation import Fold, TrainingSet
from ticket_router.model.arrays import Array, Matrix
from ticket_router.model.classifier import score_texts
from ticket_router.model.gate import Gate
from ticket_router.model.predictor import Predictor, find_reviewed
from ticket_router.model.profile import Profile, Summary, Validation, summarize_signals
from ticket_router.model.vocabulary import Vocabulary
from ticket_router.threshold import choose_threshold, coverage_curve

MAX_GATE_COVERAGE_LOSS = 0.05
"""On the validation rows, including any rise in the threshold that the gate causes."""
GATE_ATTEMPTS = 9


def fit_policy(model: Predictor, data: TrainingSet, method: str, folds: Sequence[Fold]) -> None:
    """Set `calibration_`, `gate_`, `validation_` and `profile_` on `model`.

    Args:
        model: Has its vocabulary and classifier.
        data: The training rows.
        method: How `folds` were obtained.
        folds: The held-out results.
    """
    true_codes = np.concatenate([fold.true_codes for fold in folds])
    scores = np.concatenate([fold.scored.scores for fold in folds]).astype(float)
    model.calibration_ = Calibration.fit(scores, true_codes)
    predicted = scores.argmax(axis=1)
    is_correct = predicted == true_codes
    confidence = np.concatenate(
        [fold.scored.compute_confidence(model.calibration_) for fold in folds]
    )
    model.gate_ = None
    model.validation_ = _summarize_validation(method, confidence, is_correct, model.precision)

    if (ungated := model.validation_.chosen) and (fit := _fit_gate(model, data, folds)):
        gate, gate_scores = fit
        is_routed = confidence >= ungated.threshold
        for max_share in np.linspace(gating.MAX_REJECTED_SHARE, 0, GATE_ATTEMPTS, endpoint=False):
            cutoffs = gating.choose_cutoffs(
                gate_scores, predicted, is_routed, len(model.classes_), max_share
            )
            gate = replace(gate, cutoffs=cutoffs)
            gated = np.where(gate.find_off_topic(gate_scores, predicted), 0.0, confidence)
            # The threshold may rise but not fall: a gate never routes a ticket that was reviewed.
            validation = _summarize_validation(
                method, gated * is_routed, is_correct, model.precision
            )
            coverage = validation.chosen.coverage if validation.chosen else -np.inf
            if coverage >= ungated.coverage - MAX_GATE_COVERAGE_LOSS:
                model.gate_, model.validation_, confidence = gate, validation, gated
                break

    signals = summarize_signals(
        confidence,
        find_reviewed(confidence, model.threshold_),
        np.concatenate([fold.scored.new_word_shares for fold in folds]),
        [len(text.body) for text in data.texts],
    )
    label_counts = np.bincount(data.codes)
    model.profile_ = Profile(
        tuple(label_counts.tolist()),
        tuple(_estimate_predicted_shares(label_counts, true_codes, predicted).tolist()),
        signals | {"error rate": Summary.from_values(~is_correct)},
    )


def _summarize_validation(
    method: str, confidence: Array, is_correct: Array, precision: float
) -> Validation:
    bounds = [point.lower_bound for point in coverage_curve(confidence, is_correct)]
    return Validation(
        method=method,
        rows=len(is_correct),
        accuracy=float(is_correct.mean()) if len(is_correct) else None,
        chosen=choose_threshold(confidence, is_correct, precision),
        best_bound=max(bounds, default=0.0),
    )


def _fit_gate(
    model: Predictor, data: TrainingSet, folds: Sequence[Fold]
) -> tuple[Gate, Array] | None:
    """Return a gate with no cutoffs and the held-out rows' scores, or None if none is useful."""
    texts = model.prepare_texts(gating.read_background())
    terms = model.encode_bodies([text.body for text in texts]).to_matrix()
    scored = score_texts(model.vocabulary_, model.classifier_, texts, terms)
    is_routed = ~find_reviewed(scored.compute_confidence(model.calibration_), model.threshold_)
    if is_routed.mean() < gating.MIN_ROUTED_BACKGROUND_SHARE:
        return None
    is_on_topic = gating.find_on_topic(
        model.vocabulary_.weight_terms(data.terms).to_matrix(),
        data.codes,
        scored.features.to_matrix(),
        scored.scores.argmax(axis=1),
    )
    if is_on_topic[is_routed].mean() > gating.MAX_ON_TOPIC_BACKGROUND_SHARE:
        return None

    def fit_weights(ticket_terms: Matrix, vocabulary: Vocabulary) -> Gate:
        tickets = vocabulary.weight_terms(ticket_terms).to_matrix()
        background = vocabulary.weight_terms(terms[~is_on_topic]).to_matrix()
        return Gate(*gating.fit_gate_weights(tickets, background, model.seed))

    def score_fold(fold: Fold) -> Array:
        if fold.vocabulary is model.vocabulary_:
            return gate.compute_scores(fold.scored.features)
        fold_gate = fit_weights(data.terms[fold.training_rows], fold.vocabulary)
        return fold_gate.compute_scores(fold.scored.features)

    gate = fit_weights(data.terms, model.vocabulary_)
    return gate, np.concatenate([score_fold(fold) for fold in folds])


def _estimate_predicted_shares(label_counts: Array, true_codes: Array, predicted: Array) -> Array:
    """Return each label's expected share of the predictions, at the training label frequencies."""
    confusion = np.zeros((len(label_counts), len(label_counts)))
    is_known = true_codes >= 0
    np.add.at(confusion, (true_codes[is_known], predicted[is_known]), 1)
    # One correct prediction stands in for each label that has no held-out row.
    confusion += np.diag(~confusion.any(axis=1))
    confusion /= confusion.sum(axis=1, keepdims=True)
    shares: Array = label_counts / label_counts.sum() @ confusion
    return shares
