"""Classify the words around a number, which decide what an ambiguous number is."""

import re
from dataclasses import dataclass
from functools import cache

CONTEXT_LENGTH = 60

# Names of a phone. They apply across a few words: "my phone has changed to ...".
_PHONE_NOUN = (
    r"(?:tele|cell)?phones?|tel|tlf|ph|mob|mobile|cell|fax|landline|hotline|whats ?app|sms"
    r"|msisdn|callback|caller|t[eé]l|t[eé]l[eé](?:fon|phon)\w*|handy\w*|mobil\w*|r(?:ück)?ruf\w*"
    r"|rufnummer|celular|m[oó]vil|telem[oó]vel|portable|cellulare|телефон\w*|тел"
)
_UNSPACED_PHONE_NOUN = "电话|電話|手机|手機|携帯|전화|연락처|휴대폰|โทร|هاتف|فون|फ़?ोन|मोबाइल"
# Verbs and phrases that also have other meanings. They apply across filler words only.
_PHONE_PHRASE = (
    r"call(?:ed|ing|s)?|ring|rang|dial(?:l?ed|l?ing)?|text(?:ed)? (?:me|us)|reach(?:ed|able)?"
    r"|contact|(?:my|our|his|her|their|new|old|mera|mon|mi|meu|mio|meine?|mijn)"
    r" (?:number|n[uú]m[eé]ro|nummer)|appele[rz]|joindre|ll[aá]m\w+|ligue|ligar|erreichbar|bel"
    r"|(?-i:[TMPF](?=:))"
)
_FILLER = (
    r"me|us|him|her|them|back|at|on|to|from|is|was|no|nr|number|now|please|directly|via|moi|au|le"
    r"|est|al|es|para|[eéè]|unter|ist|lautet|op|hai"
)
_CARD_NOUN = (
    r"cards?|cc|pan|visa|mastercard|amex|maestro|debit|credit|\w*karte\w*|carte|tarjeta|cart[aã]o"
    r"|carta|карт\w+"
)
_UNSPACED_CARD_NOUN = "卡号|信用卡|カード|카드"
_NUMBER_NOUN = r"[\W_]{0,3}(?:id|no|nr|number|num|code)"
_IDENTIFIER_NOUN = (
    r"order|invoice|tracking|transaction|txn|serial|sku|isbn|ean|part|item|account|acct|iban|policy"
    r"|booking|confirmation|receipt|imei|id|uid|gid|pid|error|errno|code|build|version"
    r"|revision|commit|seed|timestamp|size|count|length|offset|value|job|run|bug|row|line|port"
    r"|bestell\w*|rechnung\w*|commande|facture|pedido|factura|fatura"
    rf"|(?:customer|issue){_NUMBER_NOUN}"
)
# These also introduce free text or a person, as in "Ticket: 4155550134 is the best way to reach
# me". They name an identifier only with a word such as "number", or as the name of a column.
_HEADING_NOUN = r"ticket|case|ref|reference|customer|issue"
_IDENTIFIER_SUFFIX = r"(?:[\W_]{1,3}(?:id|no|nr|number|num|is|was|of|code))*[\W_]{0,4}$"


def _match_word(alternatives: str) -> str:
    """Return a pattern for whole words. Unlike `\\b`, it treats "_" as a separator."""
    return rf"(?<![^\W_])(?:{alternatives})(?![^\W\d_])"


_PHONE = f"(?:{_match_word(_PHONE_NOUN)}|{_UNSPACED_PHONE_NOUN})"
_PATTERNS = {
    "phone_before": rf"{_PHONE}\d?[^\d.!?\n]{{0,25}}$|{_PHONE}(?: no| nr)?\W{{0,5}}$"
    rf"|{_match_word(_PHONE_PHRASE)}(?:[ :-]{{1,3}}(?:{_FILLER}))*[ :.-]{{0,4}}$",
    "phone_after": rf"^ ?(?:\(|(?:is|was) (?:my|our|the) (?:\w+ )?)(?:{_PHONE}|number)",
    "card_before": rf"(?:{_match_word(_CARD_NOUN)}|{_UNSPACED_CARD_NOUN})[^\d!?\n]{{0,20}}$",
    "identifier_before": rf"{_match_word(_IDENTIFIER_NOUN)}{_IDENTIFIER_SUFFIX}|[#$£€¥₹] ?$",
    "reference_before": _match_word(f"(?:{_HEADING_NOUN}){_NUMBER_NOUN}") + _IDENTIFIER_SUFFIX,
    "heading_column": _match_word(_HEADING_NOUN) + r"\W*$",
    "unit_after": r"^ ?(?:[%€$£]|(?:[kmgt]i?b|bytes?|bits?|[mnuµ]s|sec\w*|[kmg]?hz|rows|times"
    r"|records|items|usd|eur|gbp|inr)\b)",
    # Inside a URL path, a file name, a hash, a hyphenated code, a call or an assignment.
    "token_before": r"(?:[a-z0-9_][-./:+~(]?|[/_\\=*^]|= |(?<!\S)-)$",
    "token_after": r"^(?:(?!x\d|ext)[a-z_]|[-./][a-z0-9]*\d|/|\.[a-z]{2,4}\b)",
}
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z][a-zD])")


@cache
def _compile_pattern(name: str) -> re.Pattern[str]:
    return re.compile(_PATTERNS[name], re.IGNORECASE)


@dataclass(frozen=True)
class Context:
    """The text on each side of a number."""

    before: str
    after: str
    column: str = ""
    """The name of the column, if the number is the whole cell."""

    @classmethod
    def from_match(cls, match: re.Match[str], text: str, column: str) -> Context:
        """Return the context of `match` in `text`, with the `column` name preceding the text."""
        start, end = match.span()
        before = text[max(start - CONTEXT_LENGTH, 0) : start]
        if column and start < CONTEXT_LENGTH:
            before = f"{column[-CONTEXT_LENGTH:]}: {before}"
        is_whole_cell = len(text) < CONTEXT_LENGTH and match[0] == text.strip()
        return cls(before, text[end : end + CONTEXT_LENGTH], column if is_whole_cell else "")

    def indicates_phone(self) -> bool:
        """Return whether a nearby word names a phone, and no nearer one names an identifier."""
        return self._matches("phone_after") or (
            self._matches("phone_before") and not self.indicates_identifier()
        )

    def indicates_card(self) -> bool:
        """Return whether a nearby word names a card, and no nearer one names an identifier."""
        return self._matches("card_before") and not self.indicates_identifier()

    def indicates_identifier(self) -> bool:
        """Return whether the number is introduced as an identifier or an amount, or has a unit."""
        return self._matches("identifier_before") or self._matches("unit_after")

    def indicates_reference(self) -> bool:
        """Return whether the number follows "ticket number", or fills a cell under "Ticket"."""
        return self._matches("reference_before") or bool(
            _compile_pattern("heading_column").search(self.column)
        )

    def is_inside_token(self) -> bool:
        """Return whether the number is part of a longer token, such as a URL or a file name."""
        return self._matches("token_before") or self._matches("token_after")

    def _matches(self, name: str) -> bool:
        if name.endswith("after"):
            return bool(_compile_pattern(name).search(self.after))
        words = _CAMEL_CASE_BOUNDARY.sub(" ", self.before)
        return bool(_compile_pattern(name).search(words))
