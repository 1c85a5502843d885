"""What a shared passage's own words say about whether it is a letter or a footer."""

import re
from collections.abc import Sequence

import regex

OPENING_WORD_COUNT = 20
SIGN_OFF = re.compile(
    r"faithfully|sincerely|regards|truly|thanks|signed|atentamente|saludos|atenciosamente"
    r"|cumprimentos|cordialement|salutations|grüßen?",
    re.IGNORECASE,
)
SALUTATION = re.compile(
    r"\b(?:dear|whom it may concern|sehr geehrte\w*|madame monsieur|estimad\w+|prezad\w+)\b"
    r"|尊敬的|敬启者|拝啓|御中|귀중|귀하|เรียน|السادة|महोदय|לכבוד",
    re.IGNORECASE,
)

_MIN_FIRST_PERSON_COUNT = 2
_FIRST_PERSON = regex.compile(
    r"\b(?:I|(?i:my|me|ich|mein\w*|mi[cr]h?|je|mon|mes|moi|yo|mis?|eu|meus?|minhas?|я|мо[йиеёя]\w*"
    r"|мне|меня)|मैं|मुझे|मेर[ाीे]|أنا|إنني|بياناتي|حسابي|אני|שלי|저[는의를]|제가?)\b"
    r"|我(?![们們司])|本人|私(?!ども|たち|達)|ฉัน|ผม|ข้าพเจ้า"
)
# Disclaimers, signatures and the declarations on a form may be in the first person too.
_FOOTER_TERM = re.compile(
    r"confiden|vertraulich|intended recipient|unsubscribe|working (?:hours|days)|\bagree\b"
    r"|\baccept\b|\bacept|akzept|einverstanden|concordo|согласен|have (?:read|searched|checked)"
    r"|^sent (?:from|via|with|using) |get outlook for|excuse (?:\w+ )?(?:brevity|typos)"
    r"|work (?:part.time|flexibl)|out of (?:the )?office|follow us|visit our|before printing"
    r"|同意|保密|機密|동의|ยอมรับ|أوافق|सहमत",
    re.IGNORECASE,
)
_REQUEST = re.compile(
    r"^(?:please|kindly) (?:erase|delete|remove|cancel|close|terminate|refund|stop|provide|send me)"
    r"\b(?! (?:this|it)\b)"
    r"|\bI (?:hereby|am writing|request|demand|would like|wish to)\b|\bhiermit\b"
    r"|\bpar la présente|\bsolicito\b|我要求",
    re.IGNORECASE,
)


def is_first_person(words: Sequence[str]) -> bool:
    """Return whether a passage's `words` are in the first person singular, with no footer term."""
    passage = " ".join(words)
    has_pronouns = len(_FIRST_PERSON.findall(passage)) >= _MIN_FIRST_PERSON_COUNT
    return has_pronouns and not _FOOTER_TERM.search(passage)


def opens_as_request(words: Sequence[str]) -> bool:
    """Return whether a passage's `words` start with a salutation or a demand, as letters do."""
    opening = " ".join(words[:OPENING_WORD_COUNT])
    return bool(SALUTATION.search(opening) or _REQUEST.search(opening)) and not opens_as_footer(
        words
    )


def opens_as_footer(words: Sequence[str]) -> bool:
    """Return whether a passage's `words` start as a signature, disclaimer or advertisement does."""
    opening = " ".join(words[:OPENING_WORD_COUNT])
    has_term = _FOOTER_TERM.search(opening) or any(map(SIGN_OFF.fullmatch, words[:3]))
    return bool(has_term) and not SALUTATION.search(opening)
