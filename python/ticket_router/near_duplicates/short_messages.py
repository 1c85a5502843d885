"""Tell a footer beside very short messages from one ticket that was sent again.

Length cannot: "card lost" is no longer than "any news?". A message stands on its own line or in its
own sentence, unlike a typo or a template's slot, and is more than a greeting or a reminder.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress

from ticket_router.near_duplicates.vocabulary import IDENTIFIER, WORD, Vocabulary, is_caseless
from ticket_router.near_duplicates.wording import is_first_person, opens_as_footer, opens_as_request

MIN_MESSAGE_SHARE = 1 / 3
"""Of the sample. Messages may be all unknown words, whereas names are rarely known words."""
MIN_TICKET_COUNT_BELOW = 11
"""Fewer distinct remainders below a passage may be one sender's reminders."""
MIN_TICKET_COUNT_IF_LETTER = 20
"""The same, on either side of a passage that is a request or in the first person."""

_SHINGLE_SIZE = 3
_MAX_SHARED_ENDING_WORDS = 2
"""Most subjects may end alike, as "Printer issue" and "Login issue" do."""
_SENTENCE_BREAK = re.compile(r"[\n.!?|—。！？]|--| - ")
_COURTESY_WORD = re.compile(
    r"hi|hello|hey|dear|good|morning|afternoon|evening|team|support|there|all|sir|madam|please|pls"
    r"|kindly|thanks?|thx|you|many|cheers|best|kind|regards|in|advance|any\w*|news|updates?|on|this"
    r"|it|is|still|waiting|here|again|urgent|asap|help|reminder|bump|follow\w*|up|re|fwd?|see"
    r"|below|second|third|attempt|resending|reply|response|no|yet|get|back|to|me|look|into",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Remainder:
    """A run of words that the other texts do not share, with a sentence break at each end."""

    words: list[str]
    is_at_top: bool


def has_short_messages(
    vocabulary: Vocabulary, members: Sequence[int], sample: Sequence[int]
) -> bool:
    """Return whether the texts of `sample` have messages beside the passage that they share.

    Args:
        vocabulary: The file's texts and words.
        members: The indexes of the texts that share a passage.
        sample: The indexes of a few of them, which differ by more than numbers.
    """
    texts = list(map(vocabulary.get_text, sample))
    samples = list(map(WORD.findall, texts))
    counts = Counter(chain.from_iterable(set(_list_shingles(words)) for words in samples))
    shingles = {shingle for shingle, count in counts.items() if count > len(sample) / 2}
    is_file_wide, is_known = vocabulary.is_file_wide(members), vocabulary.exclude_texts(members)

    def is_message(remainder: _Remainder, passage: list[str]) -> bool:
        words = [
            word for word in remainder.words if is_caseless(word) or not IDENTIFIER.search(word)
        ]
        if all(map(_COURTESY_WORD.fullmatch, words)):
            return False
        is_request = opens_as_request(passage)
        if remainder.is_at_top and ((is_file_wide and not is_request) or opens_as_footer(passage)):
            return True
        if is_request or is_first_person(passage):
            if len(sample) < MIN_TICKET_COUNT_IF_LETTER:
                return False
        elif is_file_wide:
            return True
        if not remainder.is_at_top and len(sample) < MIN_TICKET_COUNT_BELOW:
            return False
        if any(map(is_caseless, words)):  # Below a passage, a short word may be a name.
            return remainder.is_at_top
        return 2 * sum(map(is_known, words)) > len(words)

    def has_message(text: str, words: list[str]) -> bool:
        is_shared = bytearray(len(words))
        for start, shingle in enumerate(_list_shingles(words)):
            if shingle in shingles:
                is_shared[start : start + _SHINGLE_SIZE] = b"\x01" * _SHINGLE_SIZE
        passage = list(compress(words, is_shared))
        return bool(passage) and any(
            is_message(remainder, passage) for remainder in _list_remainders(text, is_shared)
        )

    return sum(map(has_message, texts, samples, strict=True)) > MIN_MESSAGE_SHARE * len(sample)


def _list_shingles(words: Sequence[str]) -> list[tuple[str, ...]]:
    return list(zip(*(words[start:] for start in range(_SHINGLE_SIZE)), strict=False))


def _list_remainders(text: str, is_shared: bytearray) -> list[_Remainder]:
    """Return the remainders of `text`, given a flag for each of its words."""
    matches = list(WORD.finditer(text))

    def has_break_before(index: int) -> bool:
        return index in (0, len(matches)) or bool(
            _SENTENCE_BREAK.search(text, matches[index - 1].end(), matches[index].start())
        )

    remainders = []
    for start, end in (run.span() for run in re.finditer(b"\x00+", is_shared)):
        # An export may have replaced the line break above a footer with a space.
        ends_subject = start == 0 and any(
            has_break_before(index) or matches[index][0][:2].istitle()
            for index in range(end, end + _MAX_SHARED_ENDING_WORDS + 1)
        )
        if ends_subject or (has_break_before(start) and has_break_before(end)):
            remainders.append(_Remainder([match[0] for match in matches[start:end]], start == 0))
    return remainders
