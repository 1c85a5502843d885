"""Explain predictions by leave-one-word-out ablation."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from ticket_router.fitting.parallel import map_parallel
from ticket_router.model.inputs import convert_to_texts
from ticket_router.model.predictor import Predictor
from ticket_router.privacy import mask
from triage_common.progress import Progress, ignore_progress

MAX_CANDIDATES = 30
MIN_RELATIVE_WEIGHT = 0.1  # As a share of the highest weight.
BATCH_ROWS = 100


@dataclass(frozen=True)
class Evidence:
    """A word, and the fall in the predicted label's score when it is removed."""

    word: str
    weight: float


def explain(router: Predictor, text: str, most: int = 5) -> tuple[Evidence, ...]:
    """Return the words that contribute most to the predicted label, highest weight first.

    Args:
        router: A fitted router.
        text: The ticket. The words come from its masked form.
        most: The maximum number of words.
    """
    return next(explain_each(router, [text], most))


def explain_each(
    router: Predictor,
    texts: Iterable[str],
    most: int = 5,
    progress: Progress = ignore_progress,
    *,
    workers: int = 1,
) -> Iterator[tuple[Evidence, ...]]:
    """Compute what `explain` returns for each of `texts`, and return an iterator over that.

    Args:
        router: A fitted router.
        texts: The tickets.
        most: The maximum number of words for each.
        progress: Called as batches start.
        workers: The most processes to use, on Linux. It does not affect the result. Above 1,
            the calling process is forked, so no other thread may be at work.
    """
    texts = convert_to_texts(texts)
    batches = map_parallel(
        lambda start: list(_explain_batch(router, texts[start : start + BATCH_ROWS], most)),
        range(0, len(texts), BATCH_ROWS),
        1 if router.embeddings else workers,  # ONNX Runtime's threads do not survive a fork.
        lambda start: progress(f"Explaining from row {start + 1:,} of {len(texts):,}"),
    )
    return chain.from_iterable(batches)


def _explain_batch(
    router: Predictor, batch: list[str], most: int
) -> Iterator[tuple[Evidence, ...]]:
    predicted = router.scores(batch).argmax(axis=1)
    tokenized = _split_printable_words(router, batch)
    candidates = [
        _select_candidates(router, *pair) for pair in zip(tokenized, predicted, strict=True)
    ]
    scores = iter(
        router.scores(
            " ".join(word for word in words if word != removed)
            for words, row_candidates in zip(tokenized, candidates, strict=True)
            for removed in (None, *row_candidates)
        )
    )
    for label, words in zip(predicted, candidates, strict=True):
        full_score, *ablated = (float(row[label]) for row in islice(scores, 1 + len(words)))
        weights = [full_score - score for score in ablated]
        min_weight = max([0, *weights]) * MIN_RELATIVE_WEIGHT
        evidence = [Evidence(*pair) for pair in zip(words, weights, strict=True)]
        evidence.sort(key=lambda entry: -entry.weight)
        yield tuple(entry for entry in evidence[:most] if entry.weight > min_weight)


def top_words(
    router: Predictor, texts: Iterable[str], most: int = 10
) -> dict[str, tuple[str, ...]]:
    """Return, for each label, the words that score highest for it on their own.

    Args:
        router: A fitted router.
        texts: The source of the words, since a model stores only hashes.
        most: The maximum number of words for each label.
    """
    tokenized = _split_printable_words(router, convert_to_texts(texts))
    vocabulary = sorted({word for words in tokenized for word in words})
    rankings = np.argsort(-router.scores(vocabulary), axis=0, kind="stable")[:most].T
    return {
        label: tuple(vocabulary[index] for index in ranking)
        for label, ranking in zip(router.classes_.tolist(), rankings, strict=True)
    }


def _split_printable_words(router: Predictor, texts: list[str]) -> list[list[str]]:
    """Return the words that `router` scores, masked by the current rules if it has older ones."""
    return [router.vocabulary_.split_words(mask(text.body)) for text in router.prepare_texts(texts)]


def _select_candidates(router: Predictor, words: list[str], label: int) -> list[str]:
    """Return the words to ablate. Each costs one scoring of the text, so the count is limited."""
    distinct = list(dict.fromkeys(words))
    if len(distinct) <= MAX_CANDIDATES:
        return distinct
    ranking = np.argsort(-router.scores(distinct)[:, label], kind="stable")
    return [distinct[index] for index in ranking[:MAX_CANDIDATES]]
