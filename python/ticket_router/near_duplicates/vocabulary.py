"""Split texts into words, and tell ordinary words from names."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from importlib.resources import files
from itertools import chain

import regex

WORD = regex.compile(r"\w[\w@.+/:-]*\w|\w")  # Unlike in `re`, \w includes combining marks.
IDENTIFIER = re.compile(r"[\d@]|://")
MAX_PARTICLE_LENGTH = 3  # Names and addresses have lower-case words such as "van" and "rue".

_MAX_SAMPLE_SIZE = 5_000
_MAX_TEXT_LENGTH = 4_000
_MIN_FILE_WIDE_COUNT, _MIN_FILE_WIDE_SHARE = 20, 0.9
# A line such as "Name: ...", whose value is a field value in any script and case.
_PERSONAL_FIELD = regex.compile(
    r"^[ \t]*(?:(?:full |first |last )?name|address|nombre|dirección|nome|endereço|nom|adresse"
    r"|anschrift|姓名|地址|住址|氏名|お?名前|ご?住所|이름|성명|주소|ชื่อ|ที่อยู่|الاسم|العنوان|नाम|पता|שם|כתובת)"
    r" ?[:：][^\n]{1,100}$",
    regex.IGNORECASE | regex.MULTILINE,
)


def is_caseless(word: str) -> bool:
    """Return whether `word` is in a script that has no capitals."""
    return not word.isascii() and word.lower() == word.upper()


class Vocabulary:
    """The words that are not names: the common ones, and those that a file writes in lower case.

    The file alone is not enough: one in title case has no lower-case words outside its footer.

    Args:
        texts: Every distinct text, with its case and spacing.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self._sample_indexes = range(0, len(texts), len(texts) // _MAX_SAMPLE_SIZE + 1)

    def __contains__(self, word: str) -> bool:
        return word.lower() in self._counts or word.lower() in _read_common_words()

    def exclude_texts(self, members: Sequence[int]) -> Callable[[str], bool]:
        """Return a membership test that ignores `members`, which may have names in lower case."""

        @cache
        def count_member_words() -> Counter[str]:
            return self._count_words(filter(self._sample_indexes.__contains__, members))

        def is_known(word: str) -> bool:
            word = word.lower()
            return word in _read_common_words() or (
                word in self._counts and self._counts[word] > count_member_words()[word]
            )

        return is_known

    def is_file_wide(self, members: Sequence[int]) -> bool:
        """Return whether `members` are nearly every text, so an unknown word need not be a name."""
        return len(members) >= max(_MIN_FILE_WIDE_COUNT, _MIN_FILE_WIDE_SHARE * len(self._texts))

    def get_text(self, index: int) -> str:
        """Return the text at `index`, without labelled fields or the middle of a long text."""
        text = self._texts[index]
        if len(text) > 2 * _MAX_TEXT_LENGTH:
            text = f"{text[:_MAX_TEXT_LENGTH]} {text[-_MAX_TEXT_LENGTH:]}"
        return _PERSONAL_FIELD.sub("", text)

    def split_words(self, index: int) -> list[str]:
        """Return the words of the text at `index`."""
        return WORD.findall(self.get_text(index))

    @cached_property
    def _counts(self) -> Counter[str]:
        return self._count_words(self._sample_indexes)

    def _count_words(self, indexes: Iterable[int]) -> Counter[str]:
        return Counter(filter(str.islower, chain.from_iterable(map(self.split_words, indexes))))


@cache
def _read_common_words() -> frozenset[str]:
    path = files("ticket_router.near_duplicates").joinpath("common_words.txt")
    return frozenset(path.read_text(encoding="utf-8").split())
