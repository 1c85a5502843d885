"""Route texts with a fitted model, importing only NumPy."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ticket_audit import trim
from ticket_router.calibration import Calibration
from ticket_router.column_names import ColumnNames
from ticket_router.model import terms
from ticket_router.model.arrays import Array, CsrArrays, split_batches
from ticket_router.model.classifier import Classifier, encode_texts, score_texts
from ticket_router.model.gate import Gate
from ticket_router.model.inputs import HUMAN_REVIEW, convert_to_texts
from ticket_router.model.preprocessing import MAX_BODY_CHARACTERS, PreparedText, prepare_texts
from ticket_router.model.profile import Profile, Validation
from ticket_router.model.vocabulary import Vocabulary
from ticket_router.threshold import rows_needed
from triage_common.options import format_option
from triage_common.progress import Progress, ignore_progress

BATCH_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Decision:
    """`route` is the prediction if the confidence reaches the threshold, else "human_review"."""

    prediction: str
    confidence: float
    route: str


@dataclass(frozen=True)
class BatchResult:
    """The decisions for a batch of texts and the values behind them, one row for each text."""

    bodies: tuple[str, ...]
    scores: Array
    new_word_shares: Array
    decisions: tuple[Decision, ...]


class Predictor:
    """The inference half of `Router`. `model_file.load_predictor` returns one.

    Args:
        precision: The target share of routed tickets that reach the right queue.
        seed: The random seed of training.
        embeddings: Whether the features include sentence embeddings.

    Attributes:
        classes_: The labels, sorted.
        columns_: The columns of the training file, or None for a model fitted on lists.
        calibration_: Converts scores to probabilities.
        validation_: The held-out results that determined the threshold.
        gate_: The off-topic gate, or None if the model has none.
    """

    classes_: Array
    columns_: ColumnNames | None
    preprocessing_version_: int
    vocabulary_: Vocabulary
    classifier_: Classifier
    gate_: Gate | None
    calibration_: Calibration
    validation_: Validation
    profile_: Profile
    fingerprints_: Array

    def __init__(self, precision: float = 0.97, seed: int = 42, embeddings: bool = False) -> None:
        self.precision = precision
        self.seed = seed
        self.embeddings = embeddings

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments. `deep` is scikit-learn's, and has no effect."""
        return {"embeddings": self.embeddings, "precision": self.precision, "seed": self.seed}

    @property
    def temperature_(self) -> float:
        """The divisor of the scores in calibration."""
        return self.calibration_.temperature

    @property
    def threshold_(self) -> float | None:
        """The lowest confidence that is routed, or None if every ticket goes to a person."""
        chosen = self.validation_.chosen
        return chosen.threshold if chosen else None

    def predict(self, X: Iterable[str]) -> Array:
        """Return the most probable label of each text in `X`, whatever its confidence."""
        predicted = self.scores(X).argmax(axis=1)
        labels: Array = self.classes_[predicted]
        return labels

    def predict_proba(self, X: Iterable[str]) -> Array:
        """Return calibrated probabilities for the texts `X`, in the order of `classes_`."""
        scores = self.scores(X)
        return self.calibration_.compute_probabilities(scores)

    def scores(self, texts: Iterable[str]) -> Array:
        """Return the uncalibrated scores of `texts`, in the order of `classes_`."""
        self.check_fitted()
        texts, scores = convert_to_texts(texts), []
        for rows in _split_text_batches(texts):
            bodies = [text.body for text in self.prepare_texts(texts[rows])]
            features = self.vocabulary_.weight_terms(self.encode_bodies(bodies))
            scores.append(self.classifier_.compute_scores(features))
        return np.concatenate(scores)

    def route(
        self, texts: Iterable[str], progress: Progress = ignore_progress
    ) -> tuple[Decision, ...]:
        """Return a Decision for each of `texts`. `progress` is called before each batch."""
        batches = self.route_batches(texts, progress)
        return tuple(decision for batch in batches for decision in batch.decisions)

    def route_batches(
        self, texts: Iterable[str], progress: Progress = ignore_progress
    ) -> Iterator[BatchResult]:
        """Route `texts` in batches of bounded memory. `progress` is called before each."""
        self.check_fitted()
        texts = convert_to_texts(texts)
        for rows in _split_text_batches(texts):
            progress(f"Routing from row {rows.start + 1:,} of {len(texts):,}")
            yield self._route_batch(texts[rows])

    def describe_missing_threshold(self) -> str | None:
        """Return the reason why every ticket goes to a person, or None if there is a threshold."""
        validation, min_row_count = self.validation_, rows_needed(self.precision)
        if validation.chosen:
            return None
        target = f"{self.precision * 100:g}% precision"
        outcome = f"so every ticket goes to {HUMAN_REVIEW}"
        if validation.rows < min_row_count:
            return (
                f"Too little validation data: showing {target} takes at least {min_row_count:,} "
                f"rows and there are {validation.rows:,}, {outcome}. Label more tickets."
            )
        return (
            f"No threshold shows {target} on the {validation.rows:,} validation rows (the best "
            f"lower bound is {validation.best_bound:.1%}), {outcome}. Label more tickets, "
            f"correct wrong labels, or train with a lower {format_option('precision')}."
        )

    def check_fitted(self) -> None:
        """Do nothing, as a loaded Predictor is fitted. A Router raises NotFittedError."""

    def prepare_texts(self, texts: Iterable[str]) -> list[PreparedText]:
        """Mask each of `texts`, and select the parts that this model scores."""
        return prepare_texts(texts, self.preprocessing_version_)

    def encode_bodies(self, bodies: Sequence[str]) -> CsrArrays:
        """Return the terms of the prepared `bodies`."""
        return encode_texts(bodies, self.embeddings)

    def _route_batch(self, texts: Sequence[str]) -> BatchResult:
        prepared = self.prepare_texts(texts)
        bodies = tuple(text.body for text in prepared)
        encoded = self.encode_bodies(bodies)
        scored = score_texts(self.vocabulary_, self.classifier_, prepared, encoded)
        predicted = scored.scores.argmax(axis=1)
        confidence = scored.compute_confidence(self.calibration_)
        if gate := self.gate_:
            confidence[gate.find_off_topic(gate.compute_scores(scored.features), predicted)] = 0
        is_reviewed = find_reviewed(confidence, self.threshold_)
        labels = self.classes_[predicted].tolist()
        decisions = tuple(
            Decision(label, value, HUMAN_REVIEW if needs_review else label)
            if trim(text)
            else Decision("", 0.0, HUMAN_REVIEW)
            for text, label, value, needs_review in zip(
                texts, labels, confidence.tolist(), is_reviewed, strict=True
            )
        )
        return BatchResult(bodies, scored.scores, scored.new_word_shares, decisions)


def find_reviewed(confidence: Array, threshold: float | None) -> Array:
    """Return a mask of the rows that go to a person. With no `threshold`, all of them do."""
    return confidence < (np.inf if threshold is None else threshold)


def _split_text_batches(texts: Sequence[str]) -> Iterator[slice]:
    sizes = [min(len(text), MAX_BODY_CHARACTERS) + terms.ROW_OVERHEAD_CHARACTERS for text in texts]
    return split_batches(sizes, BATCH_CHARACTERS)
