"""Tell a sender's unlabelled name and address, beside a shared passage, from a short message."""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile

from ticket_router.near_duplicates.vocabulary import IDENTIFIER, MAX_PARTICLE_LENGTH, is_caseless
from ticket_router.near_duplicates.wording import SALUTATION

_MAX_WORDS = 30
_MAX_UNSPACED_NAME_LENGTH = 3
_MIN_LOWER_CASE_NAME_WORDS = 2
_MIN_LOWER_CASE_SIGNALS = 2
# The patterns below are matched against words that are joined by single spaces.
_POSTAL_ADDRESS = re.compile(
    r"\b\d+\w? (?:\S+ ){1,4}(?:street|st|road|rd|avenue|ave|lane|ln|drive|dr|way|close|court"
    r"|place|square|terrace|crescent|boulevard|blvd|gardens)\b|\bp\.?o box \d"
    r"|\b\d+ (?:rue|avenue|boulevard|chemin|allée) |\b(?:calle|avenida|rua|plaza) (?:\S+ ){1,4}\d"
    r"|(?:straße|strasse|str|weg|platz|gasse|allee|straat) \d"
    r"|[路街道巷] ?\d+ ?[号號]|\d丁目|[区町] ?\w{0,8}\d-\d|[로길] \d|ถนน|ซอย|شارع|मार्ग|रोड|רחוב",
    re.IGNORECASE,
)
# Words of a subject line that are not names. A file may never write them in lower case.
_MESSAGE_WORD = re.compile(
    r"is|are|was|were|has|have|not|cannot|cant|can|does|doesn|won|the|my|our|your|for|with|from|to"
    r"|how|why|what|where|when|please|need|needs|help|unable|keeps|looks|wrong|broken|slow|down"
    r"|(?:error|issue|problem|request|question|fail|failure|bug|refund|order|invoice|payment|login"
    r"|password|account|access|reset|update|change|report|alert|delivery|outage)s?|crash(?:es)?"
    r"|\w{4,}(?:ing|ed|tion|ung|ción|ção)",
    re.IGNORECASE,
)


def is_letterhead(
    values: Sequence[str],
    context: str,
    is_known: Callable[[str], bool],
    *,
    is_request: bool,
) -> bool:
    """Return whether `values` identify a sender.

    Args:
        values: The words above the passage, or below it, that the other texts do not share.
        context: All the words on that side of the passage, and its nearest ones.
        is_known: Returns whether a word is an ordinary word.
        is_request: Whether the passage opens as a request.
    """
    if not 0 < len(values) <= _MAX_WORDS:
        return False
    names = [word for word in values if not IDENTIFIER.search(word)]
    has_address, has_identifier = bool(_POSTAL_ADDRESS.search(context)), len(names) < len(values)
    # "Reading" and "Fleming" match too, so an address outweighs one such word.
    if sum(bool(_MESSAGE_WORD.fullmatch(word)) for word in names) > has_address:
        return False
    has_salutation = bool(SALUTATION.search(context))
    # A subject may have an address below it, so the words before the first number must be a name.
    first_line = list(takewhile(lambda word: not IDENTIFIER.search(word), values))
    if 2 * sum(map(is_known, first_line)) > len(first_line) or any(
        word.islower() and _MESSAGE_WORD.fullmatch(word) for word in first_line
    ):
        return False
    if has_address and has_salutation:
        return True
    if caseless := list(filter(is_caseless, values)):
        is_name = len("".join(caseless)) <= _MAX_UNSPACED_NAME_LENGTH
        return has_address or (has_identifier and (has_salutation or is_name))
    long_names = [word for word in names if len(word) > MAX_PARTICLE_LENGTH or not word.islower()]
    if any(map(str.islower, long_names)):
        # Without capitals a name is only an unknown word, as jargon is, so it is not enough.
        has_contact_details = has_address or any("@" in word for word in values)
        is_name = len(first_line) >= _MIN_LOWER_CASE_NAME_WORDS and not any(
            map(is_known, first_line[:_MIN_LOWER_CASE_NAME_WORDS])
        )
        if is_name + has_contact_details + is_request < _MIN_LOWER_CASE_SIGNALS:
            return False
    elif all(map(str.isupper, long_names)) and not has_identifier:
        return False
    # The names of streets and towns are often ordinary words.
    max_known_share = 1 / 2 if has_address else 1 / 4 if has_identifier else 0
    return sum(map(is_known, long_names)) <= max_known_share * len(values)
