"""Find tickets whose texts are nearly identical."""

from collections.abc import Sequence

import numpy as np

from ticket_router.errors import UserError
from ticket_router.near_duplicates.components import find_components
from ticket_router.near_duplicates.grams import Integers, compute_jaccard, letters

__all__ = ["cluster", "groups", "letters", "overlap", "similarity"]


def cluster(texts: Sequence[str], threshold: float = 0.8) -> Integers:
    """Return a cluster id for each text, counting from 0 in order of first appearance.

    A cluster is a connected component of linked texts. A blank text is its own cluster.

    Args:
        texts: The tickets' texts.
        threshold: The similarity, ignoring shared footers, at which two texts are linked.
    """
    if not 0.5 <= threshold <= 1:
        raise UserError(f"The similarity is {threshold}.", "Choose one from 0.5 to 1.")
    keys = [letters(text) for text in texts]
    # The least text of each key, so that the order of the rows changes nothing.
    originals: dict[str, str] = {}
    for key, text in zip(keys, texts, strict=True):
        if key and (key not in originals or text < originals[key]):
            originals[key] = text
    component_of = find_components(originals, threshold)
    ids: dict[int, int] = {}
    return np.array(
        [ids.setdefault(component_of.get(key, -1 - row), len(ids)) for row, key in enumerate(keys)],
        dtype=np.int64,
    )


def groups(clusters: Integers) -> list[list[int]]:
    """Return the indexes in each of `clusters` that has two or more, largest cluster first."""
    members: dict[int, list[int]] = {}
    for row in np.flatnonzero(np.bincount(clusters)[clusters] > 1).tolist():
        members.setdefault(int(clusters[row]), []).append(row)
    return sorted(members.values(), key=len, reverse=True)


def overlap(texts: Sequence[str], others: Sequence[str], threshold: float = 0.8) -> list[int]:
    """Return the indexes of the texts that have a duplicate or near-duplicate in `others`.

    Args:
        texts: The texts to look up.
        others: The texts to look among.
        threshold: The similarity, as for `cluster`.
    """
    clusters = cluster([*texts, *others], threshold)
    shared = np.isin(clusters[: len(texts)], clusters[len(texts) :])
    return np.flatnonzero(shared).tolist()


def similarity(first: str, second: str) -> float:
    """Return the Jaccard similarity of the character 3- to 5-grams of `first` and `second`."""
    left, right = letters(first), letters(second)
    return 1.0 if left == right else float(compute_jaccard([left], [right])[0])
