"""Fit the off-topic gate on the training tickets against a background of everyday requests.

`background.txt` is synthetic: a language model wrote it for this purpose.
"""

from importlib.resources import files

import numpy as np
from scipy import sparse

from ticket_router.fitting.liblinear import fit_binary_svm
from ticket_router.fitting.svm import DEFAULT_C, normalize_rows
from ticket_router.model.arrays import Array, Matrix

MIN_ROUTED_BACKGROUND_SHARE = 0.05
"""A classifier that routes less of the background than this needs no gate."""
MIN_ON_TOPIC_SIMILARITY = 0.5
"""A background request with this cosine similarity to a training ticket is not off-topic."""
MAX_ON_TOPIC_BACKGROUND_SHARE = 0.25
"""If more of the routed background is on-topic, the tickets are everyday requests: no gate."""
MAX_CUTOFF = 0.1
MAX_REJECTED_SHARE = 0.055
"""Of all validation tickets."""
MAX_LABEL_REJECTED_SHARE = 0.125
"""Of the validation tickets that are routed to one label."""
EXEMPTION_REJECTED_SHARE = 0.25
"""A label that the common cutoff would cost this much resembles the background, and is exempt."""
MAX_COMPARED_ROWS = 5_000
TOLERANCE = 0.05
"""Tighter than the classifier's, since the folds' gates set the cutoffs of the final one."""


def read_background() -> list[str]:
    """Return the everyday requests that come with the package."""
    content = files("ticket_router.fitting").joinpath("background.txt").read_text(encoding="utf-8")
    return content.splitlines()


def fit_gate_weights(features: Matrix, background: Matrix, seed: int) -> tuple[Array, float]:
    """Return the weights and intercept of a linear model that is positive for tickets.

    Args:
        features: The training tickets.
        background: The off-topic requests, with the same columns.
        seed: The random seed of the solver.
    """
    stacked = sparse.csr_array(sparse.vstack([features, background], format="csr"))
    is_ticket = np.arange(stacked.shape[0]) < features.shape[0]
    return fit_binary_svm(stacked, is_ticket, None, C=DEFAULT_C, tolerance=TOLERANCE, seed=seed)


def find_on_topic(features: Matrix, codes: Array, background: Matrix, predicted: Array) -> Array:
    """Return a mask of the background rows that resemble a ticket of their predicted label.

    Args:
        features: The training tickets.
        codes: Their label indexes.
        background: The everyday requests, with the same columns.
        predicted: The label index that the classifier predicts for each request.
    """
    features, background = normalize_rows(features), normalize_rows(background)
    is_on_topic = np.zeros(len(predicted), dtype=bool)
    for label in np.unique(predicted):
        requests, tickets = np.flatnonzero(predicted == label), np.flatnonzero(codes == label)
        sample = tickets[:: 1 + len(tickets) // MAX_COMPARED_ROWS]
        similarities = (features[sample] @ background[requests].T).toarray()
        is_on_topic[requests] = similarities.max(axis=0) >= MIN_ON_TOPIC_SIMILARITY
    return is_on_topic


def choose_cutoffs(
    scores: Array, predicted: Array, is_routed: Array, label_count: int, max_rejected_share: float
) -> tuple[float | None, ...]:
    """Return `Gate.cutoffs`, limiting the validation tickets that they reject.

    Args:
        scores: The gate score of each validation ticket, from a gate not fitted on it.
        predicted: The predicted label index of each.
        is_routed: A mask of those that would be routed without a gate.
        label_count: The number of labels.
        max_rejected_share: The most coverage to give up, as a share of all the tickets.
    """
    routed_scores = np.sort(scores[is_routed])
    rank = min(int(max_rejected_share * len(scores)), len(routed_scores) - 1)
    common_cutoff = min(MAX_CUTOFF, float(routed_scores[rank]))

    def choose_label_cutoff(label: int) -> float | None:
        label_scores = np.sort(scores[is_routed & (predicted == label)])
        # A new ticket is under the k-th lowest of n scores with probability k / (n + 1).
        k = int(MAX_LABEL_REJECTED_SHARE * (len(label_scores) + 1))
        if not k or (label_scores < common_cutoff).mean() > EXEMPTION_REJECTED_SHARE:
            return None
        return min(common_cutoff, float(label_scores[k - 1]))

    return tuple(map(choose_label_cutoff, range(label_count)))
