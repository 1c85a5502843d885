"""Rank pairs of submissions by the share of their own code that they have in common."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from triage_common.cache import compute_digest
from triage_common.errors import UserError
from triagelab.course.markers import strip_markers
from triagelab.course.ports import Implementation, Port
from triagelab.grading.collection.owners import Learner
from triagelab.grading.collection.submissions import Submission
from triagelab.grading.similarity.fingerprints import (
    Document,
    Line,
    list_source_lines,
    tokenize_files,
)
from triagelab.starters.files import build_starter_source

SIMILAR_SHARE = 0.5
NEAR_COPY_SHARE = 0.7
MIN_SHARED_FINGERPRINTS = 40
"""About 100 tokens. Shorter passages coincide by chance."""
MAX_PAIRS_PER_SUBMISSION = 3
_MIN_PROGRAMS_FOR_COMMON_CODE = 10
_BLOCK_ROW_COUNT = 250


class Fingerprinter:
    """Reads the implementations of `port`, leaving out its starter and supplied files."""

    def __init__(self, port: Port) -> None:
        self.port = port
        given_files = port.read_supplied_files()
        with suppress(UserError):  # A port with no solution markers has no starter.
            given_files[port.source.name] = build_starter_source(port).encode()
        self._given_hashes = {
            value
            for name, content in given_files.items()
            for value in self._tokenize({name: content}).hash_ngrams()
        }
        self._documents: dict[str, Document] = {}
        solution = strip_markers(port.source.read_text(encoding="utf-8-sig"))
        self.solution_fingerprints = self.compute_fingerprints(port.with_source(solution))

    def read_document(self, implementation: Implementation) -> Document:
        """Return the learner's own tokens. They are cached, since lexing is most of the work."""
        files = _order_files(implementation)
        key = compute_digest(*files, *files.values())
        if key not in self._documents:
            self._documents[key] = self._tokenize(files).remove_ngrams(self._given_hashes)
        return self._documents[key]

    def compute_fingerprints(self, implementation: Implementation) -> frozenset[int]:
        return self.read_document(implementation).compute_fingerprints()

    def _tokenize(self, files: Mapping[str, bytes]) -> Document:
        return tokenize_files(files, self.port.language.manifest.lexer)


def _order_files(implementation: Implementation) -> dict[str, bytes]:
    """Return the files with the entry first, so that others cannot push it past the size limit."""
    return {implementation.entry: b"", **implementation.files}


@dataclass(frozen=True)
class SimilarPair:
    """`share` is the part of the shorter submission's own code that the other has too."""

    learners: tuple[Learner, Learner]
    implementations: tuple[Implementation, Implementation]
    share: float
    fingerprinter: Fingerprinter

    def list_lines(self) -> list[list[tuple[Line, bool]]]:
        """Return each side's lines outside the starter, and whether the other side has them."""
        documents = [*map(self.fingerprinter.read_document, self.implementations)]
        sides = []
        for implementation, document, other in zip(
            self.implementations, documents, reversed(documents), strict=True
        ):
            lines = list_source_lines(_order_files(implementation))
            covered = document.find_covered_tokens({*other.hash_ngrams()})
            shared = {document.line_indices[index] for index in covered}
            indices = dict.fromkeys(document.line_indices)
            sides.append([(lines[index], index in shared) for index in indices])
        return sides


@dataclass(frozen=True)
class ClassSimilarity:
    """`pairs` has the most similar first."""

    pairs: Sequence[SimilarPair]
    flags: Mapping[Learner, Sequence[str]]


def compare_submissions(submissions: Sequence[Submission]) -> ClassSimilarity:
    """Compare each of `submissions` with the others in its language, and with the solution."""
    by_language: dict[str, list[tuple[Learner, Implementation]]] = {}
    for submission in submissions:
        if code := submission.implementation:
            by_language.setdefault(code.port.id, []).append((submission.learner, code))
    pairs = []
    flags: dict[Learner, list[str]] = {}
    for members in by_language.values():
        learners, implementations = zip(*members, strict=True)
        fingerprinter = Fingerprinter(implementations[0].port)
        fingerprints = [*map(fingerprinter.compute_fingerprints, implementations)]
        solution = fingerprinter.solution_fingerprints
        for learner, own in zip(learners, fingerprints, strict=True):
            count = len(own & solution)
            if count >= max(MIN_SHARED_FINGERPRINTS, NEAR_COPY_SHARE * len(solution)):
                flags[learner] = [f"near-copy of the public port ({count / len(solution):.0%})"]
        pairs += [
            SimilarPair(
                (learners[first], learners[second]),
                (implementations[first], implementations[second]),
                share,
                fingerprinter,
            )
            for (first, second), share in find_similar_pairs(fingerprints).items()
        ]
    pairs.sort(key=lambda pair: -pair.share)
    closest: dict[Learner, str] = {}
    for pair in pairs:
        for learner, other in (pair.learners, pair.learners[::-1]):
            closest.setdefault(learner, f"similar to {other} ({pair.share:.0%})")
    for learner, flag in closest.items():
        flags.setdefault(learner, []).append(flag)
    return ClassSimilarity(pairs, flags)


def find_similar_pairs(programs: Sequence[frozenset[int]]) -> dict[tuple[int, int], float]:
    """Return the share of each pair of indices into `programs` that reaches SIMILAR_SHARE.

    Each program contributes only its closest pairs, so the result is linear in the class's size.
    """
    distinct = {*programs}
    counts = Counter(value for fingerprints in distinct for value in fingerprints)
    # What most of a class has was shown to it, or is the one natural way to write a step.
    max_count = max(_MIN_PROGRAMS_FOR_COMMON_CODE, len(distinct) // 2)
    columns = {value: index for index, value in enumerate(counts) if counts[value] <= max_count}
    rows = [[columns[value] for value in each if value in columns] for each in programs]
    matches = _find_closest_rows(rows, len(counts)) if len(rows) > 1 and columns else ()
    return {(min(row, other), max(row, other)): share for row, other, share in matches}


def _find_closest_rows(
    rows: Sequence[Sequence[int]], column_count: int
) -> Iterator[tuple[int, int, float]]:
    import numpy as np
    from scipy.sparse import csr_array

    sizes = np.array([*map(len, rows)])
    indices = np.fromiter((column for row in rows for column in row), np.int64)
    matrix = csr_array(
        (np.ones(len(indices), np.int32), indices, np.r_[0, sizes.cumsum()]),
        shape=(len(rows), column_count),
    )
    transposed = matrix.T.tocsr()
    for start in range(0, len(rows), _BLOCK_ROW_COUNT):
        block = (matrix[start : start + _BLOCK_ROW_COUNT] @ transposed).toarray()
        for row, shared_counts in enumerate(block, start):
            shared_counts[row] = 0
            shares = shared_counts / np.maximum(np.minimum(sizes, sizes[row]), 1)
            is_similar = (shares >= SIMILAR_SHARE) & (shared_counts >= MIN_SHARED_FINGERPRINTS)
            others = np.flatnonzero(is_similar)
            closest = others[np.argsort(-shares[others], kind="stable")[:MAX_PAIRS_PER_SUBMISSION]]
            yield from ((row, int(other), float(shares[other])) for other in closest)
