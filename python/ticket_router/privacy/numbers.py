"""Find card and phone numbers, as distinct from identifiers, versions, dates and amounts.

A number matches if its format is distinctive, or if its context names it. Every pattern has a
bounded length, so time is linear in the length of the text.
"""

import re
from collections.abc import Callable

from ticket_router.privacy.context import Context

_SEPARATOR = r"[\s()./+-]{0,3}+"
_SEVEN_DIGITS = re.compile(rf"\d(?:{_SEPARATOR}\d){{6}}")
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_NON_PERSONAL = re.compile(
    r"\b(?i:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})\b"  # UUID
    r"|(?<![\d+])(?<!\d[-./])(?:"
    rf"{_YEAR}([-./]){_MONTH}\1{_DAY}|{_DAY}([-./]){_DAY}\2(?:19|20)?\d\d"  # Date
    rf"|{_OCTET}(?:\.{_OCTET}){{3}}"  # IPv4 address
    r"|[0-2]?\d:[0-5]\d(?::[0-5]\d(?:[.,]\d{1,9})?)?"  # Time
    r")(?![-./]?\d)"
)
_ISSUER_AND_LENGTH = re.compile(
    r"(?:4\d|5[0-8]|2[2-7]|35|6\d)\d{14}|3[47]\d{13}|3[068]\d{12}|(?:4\d|62)\d{17}"
)
_DECIMAL_OR_VERSION = re.compile(r"\+?\d+\.\d+|(?!0\d)\d{1,3}\.\d{1,2}\.\d+(?:[.-]\d+)*")
# Spaces alone also separate the cells of a table, so such a number must not be next to another.
_ADJACENT_NUMBER_BEFORE = re.compile(r"\d{3} +$")
_ADJACENT_NUMBER_AFTER = re.compile(r" +\d{3}")


def _get_digits(number: str) -> str:
    return "".join(filter(str.isdecimal, number))


def _passes_luhn(digits: str) -> bool:
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (doubled + sum(map(int, digits[::-2]))) % 10 == 0


def _is_in_table(number: str, context: Context) -> bool:
    return number.replace(" ", "").isdecimal() and bool(
        _ADJACENT_NUMBER_BEFORE.search(context.before)
        or _ADJACENT_NUMBER_AFTER.match(context.after)
    )


def _is_card(number: str, context: Context) -> bool:
    digits = _get_digits(number)
    if context.indicates_card():  # A mistyped number fails the checksum but is still sensitive.
        return digits[0] in "23456"
    if not _ISSUER_AND_LENGTH.fullmatch(digits):
        return False
    is_grouped = number != digits
    if _passes_luhn(digits):
        return is_grouped or not context.is_inside_token()
    return is_grouped and _is_standalone(number, context)


def _is_standalone(number: str, context: Context) -> bool:
    return not (
        context.is_inside_token() or context.indicates_identifier() or _is_in_table(number, context)
    )


def _is_international_phone(number: str, context: Context) -> bool:
    if _DECIMAL_OR_VERSION.fullmatch(number) and number.index(".") > len("+999"):
        return False
    if number.startswith("00"):
        return _is_standalone(number, context)
    # Directly after an operand, "+" is an operator or starts a version's build metadata.
    return context.indicates_phone() or not re.search(r"[A-Za-z0-9~+]$", context.before)


def _is_formatted_phone(number: str, context: Context) -> bool:
    # A North American exchange code starts with 2 to 9. With one, the format outweighs the context.
    if re.search(r"\(|[2-9]\d\d[-.][2-9]\d\d[-.]", number):
        return not re.search(r"\w-$", context.before)
    return _is_standalone(number, context)


def _is_national_phone(number: str, context: Context) -> bool:
    return not _DECIMAL_OR_VERSION.fullmatch(number) and _is_standalone(number, context)


def _is_grouped_phone(number: str, context: Context) -> bool:
    # Round amounts and lists of sizes or status codes are grouped in the same way.
    groups = [int(group) for group in re.split("[ -]", number)]
    is_series = max(groups) - min(groups) < 50 or all(group % 10 == 0 for group in groups)
    return not (is_series or number.endswith("000")) and _is_standalone(number, context)


def _is_bare_phone(number: str, context: Context) -> bool:
    is_integer_limit = any((int(number) + step).bit_count() == 1 for step in range(-2, 3))
    return (
        _is_standalone(number, context)
        and not (is_integer_limit or number.endswith("00000"))
        and not context.indicates_reference()
    )


def _is_named_phone(number: str, context: Context) -> bool:
    is_fragment = re.search(r"\d[a-z]*[-./]?$|\w/$|[A-Z]-$", context.before)
    return not (_DECIMAL_OR_VERSION.fullmatch(number) or is_fragment) and context.indicates_phone()


_END = r"(?![-.]?\d)"
# The kind, the format and its predicate, in order of precedence.
_RULES: list[tuple[str, str, Callable[[str, Context], bool]]] = [
    # Before cards: with its country code, a phone number can be as long as a card number.
    (
        "phone",
        rf"(?:\(?\+ ?[1-9]|(?<![\d.])00 ?[1-9](?=\d{{0,2}} ))(?:[ ()./-]{{0,3}}+\d){{8,14}}{_END}",
        _is_international_phone,
    ),
    (
        "card",
        r"(?<!\d)(?<!\d[-.])[2-6]\d{3}(?:\d{9,15}"
        r"|([\s.+-]{1,3})(?:\d{4}\1\d{4}\1\d{3,4}|\d{6}\1\d{4,5}))(?!\d)",
        _is_card,
    ),
    (
        "card",
        rf"(?<![\d.])[2-6](?:[ -]?\d){{12,18}}{_END}",
        lambda _, context: context.indicates_card(),
    ),
    (
        "phone",
        r"(?<![\d.])(?<!\d-)(?:"
        r"(?:1[ .-]?)?(?:\([2-9]\d\d\)[ -]?|[2-9]\d\d[ .-])\d{3}[\s.-]\d{4}"  # North America
        r"|(?<![a-zA-Z])\((?!(?:19|20)\d\d)0?[1-9]\d{0,3}\) ?\d{3,5}[ -]?\d{3,4}"  # (Area code)
        r"|[6-9]\d{4} \d{5}|1[3-9]\d[ -]\d{4}[ -]\d{4}"  # Mobile, in India and China
        rf"){_END}",
        _is_formatted_phone,
    ),
    # With the trunk prefix 0, as in most of Europe, Africa, Asia and Oceania.
    ("phone", rf"(?<![\d.])0[1-9](?:(?:[ ./-]| [/-] )?\d){{8,10}}{_END}", _is_national_phone),
    # Countries with no trunk prefix, or with another, by how they group the digits.
    (
        "phone",
        r"(?<![\d.,])(?<!\d[ -])(?:"
        r"[5-9]\d\d([ -])\d{3}\1\d{3}"  # Spain, Portugal, Poland
        r"|[6-9]\d\d(?: \d\d){3}|[89]\d \d{3} \d\d \d\d"  # Spain
        r"|(?:[78] )?[3-9]\d\d \d{3}([ -])\d\d\2\d\d"  # Russia, Turkey
        r"|[1-9]\d (?:9\d{4}-|[2-9]\d{3}[ -])\d{4}"  # Brazil, Mexico
        r")(?![-., ]?\d)",
        _is_grouped_phone,
    ),
    ("phone", rf"(?<![\d.])(?:[2-9]\d{{9}}|1[3-9]\d{{9}}){_END}", _is_bare_phone),
    ("phone", rf"(?<!\d)[+(]{{0,2}}\d(?:{_SEPARATOR}\d){{6,14}}{_END}", _is_named_phone),
]


def find_numbers(text: str, column: str) -> list[tuple[int, int, str]]:
    """Return the start, end and kind of each card and phone number.

    Args:
        text: Normalized text.
        column: The name of the column that holds `text`, or "".
    """
    spans: list[tuple[int, int, str]] = []
    if not _SEVEN_DIGITS.search(text):
        return spans
    # Classified characters are overwritten in place, so that offsets stay valid.
    remaining = _NON_PERSONAL.sub(lambda match: ";" * len(match[0]), text)
    for kind, pattern, is_personal in _RULES:
        if not _SEVEN_DIGITS.search(remaining):
            break
        parts, position = [], 0
        # Compiled on first use, through the cache in `re`: most commands never reach this line.
        for match in re.finditer(pattern, remaining):
            if is_personal(match[0], Context.from_match(match, remaining, column)):
                spans.append((*match.span(), kind))
                parts += [remaining[position : match.start()], ";" * len(match[0])]
                position = match.end()
        remaining = "".join([*parts, remaining[position:]])
    return spans
