"""The fitted classifier: from texts to features, and from features to a score for each label."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ticket_router.calibration import Calibration
from ticket_router.model import embeddings
from ticket_router.model.arrays import Array, CsrArrays, SparseRows, append_columns, multiply_rows
from ticket_router.model.lazy_matrix import LazyMatrix
from ticket_router.model.neighbours import NeighbourIndex
from ticket_router.model.preprocessing import PreparedText
from ticket_router.model.terms import extract_terms
from ticket_router.model.vocabulary import Vocabulary

MAX_NEW_WORD_SHARE = 0.75


def encode_texts(bodies: Sequence[str], use_embeddings: bool) -> CsrArrays:
    """Return the hashed terms of `bodies`, followed by their embeddings if `use_embeddings`."""
    terms = extract_terms(bodies)
    return append_columns(terms, embeddings.embed_texts(bodies)) if use_embeddings else terms


@dataclass(frozen=True, eq=False)
class Classifier:
    """A linear model, plus nearest-neighbour scores if it uses embeddings.

    Attributes:
        coefficients: float32, with a row for each feature and a column for each label.
        intercepts: One for each label.
        neighbours: None for a model without embeddings.
    """

    coefficients: Array | LazyMatrix
    intercepts: Array
    neighbours: NeighbourIndex | None = None

    def compute_scores(self, features: SparseRows) -> Array:
        """Return a score for each row of `features` and each label."""
        scores: Array = multiply_rows(features, self.coefficients) + self.intercepts
        return scores + self.neighbours.compute_scores(features) if self.neighbours else scores


@dataclass(frozen=True, eq=False)
class ScoredTexts:
    """The classifier's output, with one row for each text.

    Attributes:
        features: The weighted features.
        scores: Uncalibrated, with a column for each label.
        weakest_scores: The scores of the body or passage whose top label leads by the least.
        new_word_shares: The share of the words that training never had.
        is_unreliable: Calibration does not apply: the words are mostly new, the text is too long
            to read, or its passages get different predictions.
    """

    features: CsrArrays
    scores: Array
    weakest_scores: Array
    new_word_shares: Array
    is_unreliable: Array

    def compute_confidence(self, calibration: Calibration) -> Array:
        """Return the top probability of each text's weakest part, or 0 if it is unreliable.

        It is rounded before any comparison, so the printed value is the one that decided.
        """
        confidence = calibration.compute_probabilities(self.weakest_scores).max(axis=1)
        rounded = np.floor(confidence * 10_000 + 0.5) / 10_000  # A half rounds up, as in the ports.
        return np.asarray(np.where(self.is_unreliable, 0.0, rounded))


def score_texts(
    vocabulary: Vocabulary, classifier: Classifier, texts: Sequence[PreparedText], terms: SparseRows
) -> ScoredTexts:
    """Score `texts`, whose bodies `encode_texts` has converted to `terms`."""
    features = vocabulary.weight_terms(terms)
    scores = classifier.compute_scores(features)
    new_word_shares = vocabulary.compute_new_word_shares(terms)
    is_unreliable = new_word_shares > MAX_NEW_WORD_SHARE
    weakest_scores = scores.copy()
    for row, text in enumerate(texts):
        if text.is_too_long:
            is_unreliable[row] = True
        elif text.passages:
            passage_terms = encode_texts(text.passages, classifier.neighbours is not None)
            passage_scores = classifier.compute_scores(vocabulary.weight_terms(passage_terms))
            is_unreliable[row] |= np.any(passage_scores.argmax(axis=1) != scores[row].argmax())
            candidates = np.vstack([scores[row], passage_scores])
            leads = np.ptp(np.sort(candidates)[:, -2:], axis=1)
            weakest_scores[row] = candidates[leads.argmin()]
    return ScoredTexts(features, scores, weakest_scores, new_word_shares, is_unreliable)
