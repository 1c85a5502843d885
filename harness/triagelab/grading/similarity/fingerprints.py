"""Fingerprint source code by winnowing (Schleimer, Wilkerson and Aiken, 2003)."""

import re
import zlib
from array import array
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain, groupby, starmap
from typing import NamedTuple

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Number, Operator, String, _TokenType
from pygments.util import ClassNotFound

from triage_common.errors import UserError

NGRAM_LENGTH = 12
WINDOW_LENGTH = 4
"""Every shared run of NGRAM_LENGTH + WINDOW_LENGTH - 1 tokens gives a shared fingerprint."""

# Some lexers take quadratic time on long lines or on long runs of blank ones.
MAX_CHARACTERS = 60_000
_LINE_PIECE = re.compile(r".{1,300}$|.{1,300}[;{},]|.{1,300}")
# Braces, semicolons and commas come and go with a formatter.
_LEXEME = re.compile(r"[\w$]+|[^\s{};,\\]")
_STRING_TOKEN = 0


class Line(NamedTuple):
    path: str
    number: int
    text: str


@dataclass(frozen=True)
class Document:
    """A program's tokens. `line_indices` maps each to an element of `list_source_lines`."""

    tokens: Sequence[int]
    line_indices: Sequence[int]

    def hash_ngrams(self) -> list[int]:
        """Return the hash of the n-gram that starts at each token."""
        # The hash of a tuple of integers, unlike a string's, is the same in every process.
        slices = (self.tokens[start:] for start in range(NGRAM_LENGTH))
        return [*map(hash, zip(*slices, strict=False))]

    def compute_fingerprints(self) -> frozenset[int]:
        """Return the smallest hash in each window."""
        hashes = self.hash_ngrams()
        slices = (hashes[start:] for start in range(WINDOW_LENGTH))
        return frozenset(map(min, *slices, strict=False))

    def find_covered_tokens(self, ngram_hashes: Collection[int]) -> set[int]:
        """Return the indices of the tokens in any n-gram whose hash is in `ngram_hashes`."""
        indices: set[int] = set()
        for start, value in enumerate(self.hash_ngrams()):
            if value in ngram_hashes:
                indices.update(range(start, start + NGRAM_LENGTH))
        return indices

    def remove_ngrams(self, ngram_hashes: Collection[int]) -> Document:
        covered = self.find_covered_tokens(ngram_hashes)
        kept = [index for index in range(len(self.tokens)) if index not in covered]
        # Arrays, because a whole class's documents are kept until the reports are written.
        return Document(
            array("I", [self.tokens[index] for index in kept]),
            array("I", [self.line_indices[index] for index in kept]),
        )


def list_source_lines(files: Mapping[str, bytes]) -> list[Line]:
    """Return the non-blank lines of `files`, by path, up to MAX_CHARACTERS in all."""
    lines = []
    remaining_count = MAX_CHARACTERS
    for line in chain.from_iterable(starmap(_split_lines, files.items())):
        if remaining_count <= 0:
            break
        lines.append(line)
        remaining_count -= len(line.text)
    return lines


def tokenize_files(files: Mapping[str, bytes], lexer_name: str) -> Document:
    """Return the tokens without comments or layout, and with all names and all strings alike.

    Args:
        files: Source files by path. Only the first MAX_CHARACTERS in all are read.
        lexer_name: A Pygments lexer.
    """
    tokens: list[int] = []
    line_indices: list[int] = []
    line_count = 0
    for _, lines in groupby(list_source_lines(files), key=lambda line: line.path):
        text = "".join(f"{line.text}\n" for line in lines)
        line_index = line_count
        line_count += text.count("\n")
        for _, kind, value in _get_lexer(lexer_name).get_tokens_unprocessed(text):
            for token in _normalize_token(kind, value):
                # A lexer yields a string in pieces.
                if token != _STRING_TOKEN or tokens[-1:] != [token]:
                    tokens.append(token)
                    line_indices.append(line_index)
            line_index += value.count("\n")
    return Document(tokens, line_indices)


def _split_lines(path: str, content: bytes) -> Iterator[Line]:
    for number, text in enumerate(content.splitlines(), 1):
        for piece in _LINE_PIECE.finditer(text.decode(errors="replace").rstrip().expandtabs(4)):
            if piece[0].strip():
                yield Line(path, number, piece[0])


@cache
def _get_lexer(name: str) -> Lexer:
    try:
        return get_lexer_by_name(name)
    except ClassNotFound:
        raise UserError(
            f"Pygments has no lexer called {name}.", "Correct `lexer` in port.toml."
        ) from None


@lru_cache(maxsize=50_000)
def _normalize_token(kind: _TokenType, value: str) -> tuple[int, ...]:
    ancestors = {*kind.split()}
    if ancestors & {Comment, String.Doc}:
        return ()
    if String in ancestors:
        return (_STRING_TOKEN,)
    # A type counts as a name, so that `var` for `String` or `int` changes nothing.
    is_type = ancestors & {Keyword.Type, Keyword.Declaration}
    keeps_words = not is_type and ancestors & {Keyword, Operator, Number}
    # Lexers split punctuation by its spacing, so each character is a token here.
    words = (
        word if keeps_words or not re.match(r"[\w$]", word) else "name"
        for word in _LEXEME.findall(value)
    )
    return tuple(zlib.crc32(word.encode()) for word in words)
