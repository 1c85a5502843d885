"""Remove footers, disclaimers and form headers, which make unrelated tickets look similar.

Copies of one ticket share long passages too. The remainder tells them apart: beside a footer,
each ticket has a message of its own, whereas a copy has only a typo, a name or a number.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from statistics import median

import numpy as np

from ticket_router.near_duplicates.form_letters import MIN_MESSAGE_LENGTH, find_copies
from ticket_router.near_duplicates.grams import hash_grams, slice_batches, sort_unique
from ticket_router.near_duplicates.short_messages import has_short_messages
from ticket_router.near_duplicates.vocabulary import Vocabulary

MIN_TICKETS = 5
MIN_PASSAGE_LENGTH = 50
MIN_MESSAGE_LENGTH_IF_RARE = 22
"""A passage that few tickets share may be one ticket, sent again with "any news?" added."""
RARE_TICKET_COUNT, RARE_SHARE = 50, 0.02
MAX_LAYERS = 3
"""A signature may precede a disclaimer, which may precede the help desk's own footer."""

_WINDOW_SIZE = 24
_GRAM_SIZE = 8
_CHUNK_SIZE = 24
_MAX_EDGE_LENGTH = 12
_MAX_PASSAGES = 100
_SAMPLE_SIZE = 11
_LARGE_SAMPLE_SIZE = 41
"""For a large group, or one with short remainders. Misclassified, it becomes a single cluster."""
_PROBE_STRIDE = 4
_MAX_PROBED_LENGTH = 400  # Probing takes quadratic time.
# Two runs overlap by under _GRAM_SIZE letters, so their starts are at least this far apart,
# rounded down to a multiple of the stride.
_MIN_PROBE_DISTANCE = (_CHUNK_SIZE - _GRAM_SIZE) // _PROBE_STRIDE * _PROBE_STRIDE
_NUMBER = re.compile(r"\d(?:\D{0,3}+\d)*+")
_REMOVED = re.compile(rf" +(?:{_NUMBER.pattern})?")


def remove_boilerplate(keys: Sequence[str], texts: Sequence[str]) -> list[str]:
    """Return `keys` without footers. A copy of a form letter loses its field values instead.

    Args:
        keys: The distinct texts, normalized by `letters`.
        texts: An original text for each key.
    """
    keys = list(keys)
    vocabulary = Vocabulary(texts)
    candidates = list(range(len(keys)))
    for _ in range(MAX_LAYERS):
        changed = []
        for group in _group_by_shared_window([keys[index] for index in candidates]):
            members = [candidates[index] for index in group]
            is_rare = len(members) < min(RARE_TICKET_COUNT, RARE_SHARE * len(keys))
            min_length = MIN_MESSAGE_LENGTH_IF_RARE if is_rare else MIN_MESSAGE_LENGTH
            sample, chunks, message_length = _sample_passage(keys, members)
            if not chunks:
                continue
            if (copies := find_copies(vocabulary, members, sample)) is not None:
                template = "".join(chunks)
                for index in copies:
                    if 2 * len(template) > len(keys[index]) and _has_chunks(keys[index], chunks):
                        keys[index] = template
            elif message_length >= min_length or has_short_messages(vocabulary, members, sample):
                for index in members:
                    keys[index] = _remove_passages(keys[index], chunks) or keys[index]
                changed += members
        candidates = changed
    return keys


def _has_chunks(key: str, chunks: Sequence[str]) -> bool:
    """Return whether `key` has either half of each chunk.

    A chunk may include the edge of a value that most copies have, such as "Street".
    """
    half = _CHUNK_SIZE // 2
    return all(chunk[:half] in key or chunk[-half:] in key for chunk in chunks)


def _group_by_shared_window(keys: Sequence[str]) -> list[list[int]]:
    """Group the indexes of `keys` by the most frequent window that each key contains."""
    batches = [np.empty(0, dtype=np.int64)]
    for batch in slice_batches([len(key) for key in keys]):
        indexes, hashes = hash_grams(keys[batch], [_WINDOW_SIZE])
        # One window in eight, selected by its content so that every text selects the same ones.
        selected = hashes >> 61 == 0
        batches.append(
            (hashes[selected] >> 22).view(np.int64) << 24 | indexes[selected] + batch.start
        )
    pairs = sort_unique(np.concatenate(batches))
    starts = np.flatnonzero(np.diff(pairs >> 24, prepend=-1))
    counts = np.diff(starts, append=len(pairs))
    frequent = np.flatnonzero(counts >= MIN_TICKETS)
    is_grouped = np.zeros(len(keys), dtype=bool)
    groups = []
    for window in frequent[np.argsort(-counts[frequent], kind="stable")].tolist():
        members = pairs[starts[window] : starts[window] + counts[window]] & 0xFFFFFF
        members = members[~is_grouped[members]]
        if len(members) >= MIN_TICKETS:
            is_grouped[members] = True
            groups.append(members.tolist())
    return groups


def _sample_passage(
    keys: Sequence[str], members: Sequence[int]
) -> tuple[list[int], list[str], float]:
    """Return a sample of `members`, and the result of `_find_shared_passage` for it."""
    distinct_members = _shuffle_distinct(keys, members)
    sample = list(islice(distinct_members, _SAMPLE_SIZE))
    chunks, message_length = _find_shared_passage([keys[index] for index in sample])
    is_common = len(members) >= RARE_SHARE * len(keys)
    if not chunks or not (is_common or message_length < MIN_MESSAGE_LENGTH_IF_RARE):
        return sample, chunks, message_length
    if others := list(islice(distinct_members, _LARGE_SAMPLE_SIZE - _SAMPLE_SIZE)):
        result = _find_shared_passage([keys[index] for index in sample + others])
        if result[0]:
            return sample + others, *result
    return sample, chunks, message_length


def _shuffle_distinct(keys: Sequence[str], members: Sequence[int]) -> Iterator[int]:
    """Yield `members` in a fixed, arbitrary order. Keys that differ only in numbers count once."""
    seen: set[str] = set()
    for index in sorted(
        members, key=lambda index: zlib.crc32(keys[index].encode(errors="replace"))
    ):
        if (key := _NUMBER.sub("", keys[index])) not in seen:
            seen.add(key)
            yield index


def _find_shared_passage(keys: Sequence[str]) -> tuple[list[str], float]:
    """Return what most `keys` share verbatim, in chunks, and the median length of the remainder."""
    if sum(len(key) >= MIN_PASSAGE_LENGTH for key in keys) < MIN_TICKETS or not _may_share_passage(
        keys
    ):
        return [], 0
    grams_of = {key: _list_grams(key) for key in keys}
    counts = Counter(chain.from_iterable(map(set, grams_of.values())))
    shared = {gram: count for gram, count in counts.items() if count > len(keys) / 2}
    if len(shared) + _GRAM_SIZE <= MIN_PASSAGE_LENGTH:
        return [], 0
    passages = {key: _list_passages(key, grams, shared) for key, grams in grams_of.items()}
    # A footer is pasted verbatim, whereas rewordings of one ticket differ in scattered places.
    typical, count = Counter(
        tuple(run for run in runs if len(run) >= _CHUNK_SIZE) for runs in passages.values()
    ).most_common(1)[0]
    if count < MIN_TICKETS or sum(map(len, typical)) < MIN_PASSAGE_LENGTH:
        return [], 0
    messages = [_NUMBER.sub("", _remove_passages(key, runs)) for key, runs in passages.items()]
    # In chunks, so that a footer with one word changed still loses the rest.
    chunks = [chunk for passage in typical for chunk in _split_chunks(passage)]
    return chunks, median(map(len, messages))


def _may_share_passage(keys: Sequence[str]) -> bool:
    """Return False only if MIN_TICKETS of `keys` cannot share a passage. Most groups fail here.

    A passage is one run of MIN_PASSAGE_LENGTH letters, or several of _CHUNK_SIZE. Either way it
    contains two of the probes, which are slices of a key at every _PROBE_STRIDE letters.
    """
    if max(map(len, keys)) > _MAX_PROBED_LENGTH:
        return True
    joined = " ".join(keys)
    probe_length = _CHUNK_SIZE - _PROBE_STRIDE + 1
    for key in keys[: len(keys) - MIN_TICKETS + 1]:  # One of these would have the passage.
        starts = [
            start
            for start in range(0, len(key) - probe_length + 1, _PROBE_STRIDE)
            if joined.count(key[start : start + probe_length]) >= MIN_TICKETS
        ]
        if starts and starts[-1] - starts[0] >= _MIN_PROBE_DISTANCE:
            return True
    return False


def _list_grams(key: str) -> list[str]:
    return [key[start : start + _GRAM_SIZE] for start in range(len(key) - _GRAM_SIZE + 1)]


def _list_passages(key: str, grams: Sequence[str], shared: Mapping[str, int]) -> list[str]:
    """Return the runs of `key` whose `grams` are in `shared`, which has each one's key count.

    Most messages may happen to end in "s" or "card". A run is trimmed of such an edge, which
    would keep its first chunk from matching in the other keys.
    """

    def measure_edge(edge: Sequence[str]) -> int:
        counts = [shared[gram] for gram in edge]
        return counts.index(max(counts))

    passages = []
    for run in re.finditer(b"\x01+", bytes(map(shared.__contains__, grams))):
        start, end = run.span()
        if end - start >= 2 * _MAX_EDGE_LENGTH:
            start += measure_edge(grams[start : start + _MAX_EDGE_LENGTH])
            end -= measure_edge(grams[end - _MAX_EDGE_LENGTH : end][::-1])
        passages.append(key[start : end + _GRAM_SIZE - 1])
    return passages


def _split_chunks(passage: str) -> Iterator[str]:
    count = min(len(passage) // _CHUNK_SIZE, _MAX_PASSAGES)
    for index in range(count):
        yield passage[len(passage) * index // count : len(passage) * (index + 1) // count]


def _remove_passages(key: str, passages: Sequence[str]) -> str:
    """Remove `passages`, and any reference number that follows one."""
    for passage in sorted(passages, key=len, reverse=True)[:_MAX_PASSAGES]:
        key = key.replace(passage, " ")  # A key contains no space.
    return _REMOVED.sub("", key)
