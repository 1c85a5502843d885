"""Convert texts to hashed terms. This step is stateless, so no row can affect another.

"card not arrived" has the word `card`, the bigram `card not`, character n-grams such as `rriv`
(which survive a typo), and unordered pairs of nearby stems such as `arri` with `card`. Each kind
of term has its own block of columns.
"""

import string
from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import chain
from zlib import crc32

import numpy as np

from ticket_router.model.arrays import Array, CsrArrays, split_batches, stack_rows

HASH_BITS = 20
BLOCK_SIZE = 2**HASH_BITS
TERM_KINDS = ("words", "bigrams", "characters", "pairs")
COLUMN_COUNT = len(TERM_KINDS) * BLOCK_SIZE
NGRAM_SIZES = (2, 3, 4)
STEM_LENGTH = 4
MAX_PAIR_DISTANCE = 8
MAX_CACHED_WORDS = 30_000
MAX_CACHED_WORD_LENGTH = 30
BATCH_CHARACTERS = 150_000  # Small enough for the intermediate arrays to stay in the CPU cache.
ROW_OVERHEAD_CHARACTERS = 20

# One int64 sort key holds a row (16 bits), a kind (2), a position (24) and a hash (20). The two
# constants above keep a batch's rows and n-gram positions within those widths.
_POSITION_BITS = 24
_POSITION_MASK = 2**_POSITION_BITS - 1
_KIND_SHIFT = _POSITION_BITS + HASH_BITS
_ROW_SHIFT = _KIND_SHIFT + 2
_WORD_CHARACTERS = string.ascii_letters + string.digits + "_"
_ASCII_SEPARATORS = {code: " " for code in range(128) if chr(code) not in _WORD_CHARACTERS}


def split_words(text: str) -> list[str]:
    """Return the case-folded words of `text`. In an unspaced script, each character is a word."""
    if text.isascii():  # Equivalent to the pattern, and faster.
        return text.lower().translate(_ASCII_SEPARATORS).split()
    return _compile_word_finder()(text.casefold())


def hash_words(words: Iterable[str]) -> Array:
    """Return the column of each of `words`."""
    columns: Array = _hash_strings(words) % BLOCK_SIZE
    return columns


def extract_terms(texts: Sequence[str]) -> CsrArrays:
    """Return a boolean matrix with a row for each of `texts`, which are already preprocessed."""
    sizes = [len(text) + ROW_OVERHEAD_CHARACTERS for text in texts]
    return stack_rows(
        [_extract_batch(texts[rows]) for rows in split_batches(sizes, BATCH_CHARACTERS)]
    )


@cache
def _compile_word_finder() -> Callable[[str], list[str]]:
    import regex

    unspaced = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{ExtPict}"
    pattern = rf"[\w--[{unspaced}\p{{Variation_Selector}}\u200d]]+|[{unspaced}]"
    return regex.compile(pattern, regex.V1).findall


def _extract_batch(texts: Sequence[str]) -> CsrArrays:
    tokenized = [split_words(text) for text in texts]
    word_ids: dict[str, int] = {}
    # All the words of all the texts in one array, with the row of each in another.
    tokens = np.array([word_ids.setdefault(w, len(word_ids)) for w in chain(*tokenized)], dtype=int)
    rows = np.repeat(np.arange(len(texts)), [len(words) for words in tokenized])

    hashes = _hash_strings(word_ids)[tokens]
    stems = _hash_strings(word[:STEM_LENGTH] for word in word_ids)[tokens]
    bigram_rows, first, second = _find_pairs(rows, hashes, max_distance=1)
    pair_rows, left, right = _find_pairs(rows, stems, MAX_PAIR_DISTANCE)
    blocks = [
        (rows, hashes % BLOCK_SIZE),
        (bigram_rows, _combine_hashes(first, second)),
        _extract_ngrams(rows, tokens, list(word_ids)),
        (pair_rows, _combine_hashes(np.minimum(left, right), np.maximum(left, right))),
    ]
    keys = np.concatenate(
        [
            block_rows << _ROW_SHIFT | (values | kind << _KIND_SHIFT)
            for kind, (block_rows, values) in enumerate(blocks)
        ]
    )
    keys.sort()
    keys = keys[_mark_first(keys)]
    columns = (keys >> _KIND_SHIFT).astype(np.int32) % len(TERM_KINDS) << HASH_BITS
    columns |= keys.astype(np.int32) & (BLOCK_SIZE - 1)
    indptr = np.searchsorted(keys, np.arange(len(texts) + 1) << _ROW_SHIFT).astype(np.int32)
    return CsrArrays(np.ones(len(keys), dtype=bool), columns, indptr, (len(texts), COLUMN_COUNT))


def _extract_ngrams(rows: Array, tokens: Array, words: Sequence[str]) -> tuple[Array, Array]:
    """Return the row of each distinct character n-gram, and its position and hash as a sort key.

    The keys sort in reverse order of first occurrence. That order sets the rounding of float32
    sums, so changing it would change the last digit of some stored models' confidences.
    """
    hashed = [
        _hash_ngrams_cached(word) if len(word) <= MAX_CACHED_WORD_LENGTH else _hash_ngrams(word)
        for word in words
    ]
    word_hashes = np.frombuffer(b"".join(hashed), dtype=np.int32)
    sizes = np.array([*map(len, hashed)], dtype=int) // word_hashes.itemsize
    lengths = sizes[tokens]
    positions = np.arange(lengths.sum())
    offsets = np.repeat(np.cumsum(sizes)[tokens] - np.cumsum(lengths), lengths)
    keys = (word_hashes.astype(int) << _POSITION_BITS).take(positions + offsets)
    keys |= np.repeat(rows << _ROW_SHIFT, lengths)
    keys |= positions
    keys.sort()
    keys = keys[_mark_first(keys >> _POSITION_BITS)]
    hashes = keys >> _POSITION_BITS & (BLOCK_SIZE - 1)
    return keys >> _ROW_SHIFT, (~keys & _POSITION_MASK) << HASH_BITS | hashes


def _hash_ngrams(word: str) -> bytes:
    """Return the sorted hashes of the character n-grams of `word`, as an int32 buffer."""
    padded = f" {word} "
    hashes = [
        crc32(padded[start : start + size].encode()) % BLOCK_SIZE
        for size in NGRAM_SIZES
        for start in range(len(padded) - size + 1)
    ]
    return array("i", sorted(hashes)).tobytes()


_hash_ngrams_cached = lru_cache(MAX_CACHED_WORDS)(_hash_ngrams)


def _mark_first(sorted_values: Array) -> Array:
    """Return a mask of the first element of each run of equal values."""
    is_first = np.ones(len(sorted_values), dtype=bool)
    np.not_equal(sorted_values[1:], sorted_values[:-1], out=is_first[1:])
    return is_first


def _find_pairs(rows: Array, values: Array, max_distance: int) -> tuple[Array, Array, Array]:
    """Return the row, earlier value and later value of each pair at most `max_distance` apart."""
    starts = [np.flatnonzero(rows[gap:] == rows[:-gap]) for gap in range(1, max_distance + 1)]
    earlier = np.concatenate(starts)
    later = np.concatenate([start + gap for gap, start in enumerate(starts, 1)])
    return rows[earlier], values[earlier], values[later]


def _hash_strings(strings: Iterable[str]) -> Array:
    return np.array([crc32(value.encode()) for value in strings], dtype=np.int64)


def _combine_hashes(first: Array, second: Array) -> Array:
    """Reduce two 32-bit hashes to HASH_BITS bits, by Fibonacci hashing."""
    mixed: Array = (first << 32 | second).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed >> (64 - HASH_BITS)).view(np.int64)
