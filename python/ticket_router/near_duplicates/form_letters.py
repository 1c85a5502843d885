"""Tell a form letter from a footer. Both are a long passage that many tickets share.

Beside a footer, each ticket has a message in ordinary words. A form letter is the message, and the
rest is field values: names, addresses and reference numbers. Where the values alone cannot be told
from a message, the passage decides: a letter is in the first person singular, or it has a
letterhead and does not open as a footer does.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

from ticket_router.near_duplicates.letterheads import is_letterhead
from ticket_router.near_duplicates.vocabulary import IDENTIFIER, MAX_PARTICLE_LENGTH, Vocabulary
from ticket_router.near_duplicates.wording import (
    OPENING_WORD_COUNT,
    SIGN_OFF,
    is_first_person,
    opens_as_footer,
    opens_as_request,
)

MIN_FIELD_SHARE = 2 / 3
"""In a form letter, at least this share of the words that vary are field values."""
MIN_MESSAGE_LENGTH = 12
"""The fewest letters, beside a shared passage, that count as a ticket's own message."""

_MAX_NAME_WORDS = 3
_PASSAGE_START = b"\x01" * 3
"""The shared passage starts at the first run of this many template words."""
_INTRODUCTION = re.compile(r"[\d@]|我叫|申します")  # A house number, an id or "my name is".


@dataclass(frozen=True)
class _Passage:
    """A shared passage, and what is known of it.

    Attributes:
        words: The words that most texts with the passage have.
        is_personal: Whether it is in the first person singular.
        is_letter: Whether it is personal, or does not open as a footer.
        is_request: Whether it opens as a request.
        is_file_wide: Whether nearly every text has it, although it is not a request.
        is_known: Returns whether a word is an ordinary word outside the texts that have it.
    """

    words: set[str]
    is_personal: bool
    is_letter: bool
    is_request: bool
    is_file_wide: bool
    is_known: Callable[[str], bool]


def find_copies(
    vocabulary: Vocabulary, members: Sequence[int], sample: Sequence[int]
) -> list[int] | None:
    """Return the members that are copies of one form letter, or None if the passage is not one.

    Args:
        vocabulary: The file's texts and words.
        members: The indexes of the texts that share a passage.
        sample: The indexes of a few of them, which differ by more than numbers.
    """
    samples = list(map(vocabulary.split_words, sample))
    counts = Counter(chain.from_iterable(map(set, samples)))
    template = {word for word, count in counts.items() if count > len(sample) / 2}

    def count_varying(words: list[str]) -> int:
        return len(words) - sum(map(template.__contains__, words))

    # A text's own words may be in the template too, so take the one that is mostly the passage.
    typical = max(samples, key=lambda words: len(words) - 2 * count_varying(words))
    start = max(bytes(word in template for word in typical).find(_PASSAGE_START), 0)
    ordered_words = [word for word in typical[start:] if word in template]
    is_personal, is_request = is_first_person(ordered_words), opens_as_request(ordered_words)
    passage = _Passage(
        template,
        is_personal,
        is_personal or not opens_as_footer(ordered_words),
        is_request,
        vocabulary.is_file_wide(members) and not is_request,
        vocabulary.exclude_texts(members),
    )
    copies = [words for words in samples if _is_copy(words, passage, vocabulary)]
    if 2 * len(copies) <= len(sample):
        return None
    # Some senders type in lower case, or have a name that is also a word. In a known letter,
    # words that are about as few as the other copies' values are values too.
    max_value_count = max(map(count_varying, copies)) + _MAX_NAME_WORDS if passage.is_letter else 0
    return [
        index
        for index in members
        if count_varying(words := vocabulary.split_words(index)) < max_value_count
        or _is_copy(words, passage, vocabulary)
    ]


def _is_copy(words: list[str], passage: _Passage, vocabulary: Vocabulary) -> bool:
    """Return whether `words`, those of one text, are `passage` and field values."""
    is_shared = bytes(word in passage.words for word in words)
    passage_start = is_shared.find(_PASSAGE_START)
    if passage_start < 0:  # The text has little of the passage.
        return False
    is_personal = passage.is_personal
    varying = [position for position, flag in enumerate(is_shared) if not flag]
    has_introduction = is_personal and any(_INTRODUCTION.search(words[i]) for i in varying)
    has_letterhead = (
        passage.is_letter
        and not passage.is_file_wide
        and is_letterhead(
            [words[position] for position in varying if position < passage_start],
            " ".join(words[: passage_start + OPENING_WORD_COUNT // 2]),
            passage.is_known,
            is_request=passage.is_request,
        )
    )
    passage_end = is_shared.rfind(_PASSAGE_START) + len(_PASSAGE_START)
    has_signature = passage.is_request and is_letterhead(
        [words[position] for position in varying if position >= passage_end],
        " ".join(words[passage_end - len(_PASSAGE_START) :]),
        passage.is_known,
        is_request=True,
    )
    # A subject before a footer may be in title case.
    may_start_with_name = is_personal and not passage.is_file_wide
    possible_names = set(words if may_start_with_name else words[passage_start:])

    def is_field_value(position: int) -> bool:
        word = words[position]
        if (has_letterhead and position < passage_start) or (
            has_signature and position >= passage_end
        ):
            return True
        if word.isascii() and IDENTIFIER.search(word):
            return True
        if word not in possible_names:
            return False
        if is_personal and word.lower() == word.upper():  # A script with no capitals.
            # Above a signature in the first person, such words are the message.
            return position > passage_start or has_introduction
        is_capitalised = word[0].isupper() and not word.isupper()
        if is_capitalised and (is_personal or not passage.is_file_wide) and word not in vocabulary:
            return True
        preceding = words[max(position - _MAX_NAME_WORDS, 0) : position]
        return any(map(SIGN_OFF.fullmatch, preceding))

    message = [words[position] for position in varying if not is_field_value(position)]
    # A contact form's values can outnumber the words of a short message.
    has_message = sum(map(len, message)) >= MIN_MESSAGE_LENGTH and any(
        word.islower() and len(word) > MAX_PARTICLE_LENGTH for word in message
    )
    if has_message and not is_personal:
        return False
    return len(varying) - len(message) >= MIN_FIELD_SHARE * len(varying)
