"""Show differences so that nothing is invisible."""

import difflib
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice

from triagelab.checking.verdicts import Answer

_CHARACTER_NAMES = {"\t": "⟨TAB⟩", "\r": "⟨CR⟩", "\0": "⟨NUL⟩", "\ufeff": "⟨BOM⟩"}
_WIDTH = 160


def escape_invisible(text: str) -> str:
    """Escape control characters, unusual spaces, invalid bytes and spaces that end a line."""
    escaped = re.sub(r"[^\n -~]", lambda match: _escape_character(match[0]), text)
    lines = [(line.rstrip(" "), line) for line in escaped.split("\n")]
    return "\n".join(body + "·" * (len(line) - len(body)) for body, line in lines)


def _escape_character(character: str) -> str:
    code = ord(character)
    if 0xDC80 <= code <= 0xDCFF:
        return f"⟨byte {code - 0xDC00:02X}⟩"
    # Combining accents too: with one, two different texts look the same.
    is_invisible = unicodedata.category(character)[0] in "CZ" or unicodedata.combining(character)
    return (
        _CHARACTER_NAMES.get(character, f"⟨U+{code:04X}⟩")
        if is_invisible or code == 0xFE0F
        else character
    )


def format_arguments(arguments: Sequence[str]) -> str:
    """Return `arguments` for display, with quotes around an empty one or one with white space."""
    words = (word if word.split() == [word] else f'"{word}"' for word in arguments)
    return escape_invisible(" ".join(words)) or "none"


def format_excerpt(text: str, max_lines: int = 12, width: int = _WIDTH) -> list[str]:
    """Return the first `max_lines` lines of `text`, escaped and truncated to `width`."""
    all_lines = text.removesuffix("\n").split("\n") if text else []
    shown = [escape_invisible(_truncate_line(line, 0, width)) for line in all_lines[:max_lines]]
    return shown + (
        [f"… {len(all_lines) - max_lines:,} more lines"] if len(all_lines) > max_lines else []
    )


def diff_answers(expected: Answer, actual: Answer, max_lines: int = 20) -> list[str]:
    """Return about `max_lines` lines that start with "- " (`expected`), "+ " (`actual`) or "  "."""
    lines = list(islice(_diff_lines(_split_answer(expected), _split_answer(actual)), max_lines + 1))
    if len(lines) > max_lines:
        lines[max_lines] = "  …"
    if expected.exit_code != actual.exit_code:
        lines += [f"- (exit code {expected.exit_code})", f"+ (exit code {actual.exit_code})"]
    return lines


def _split_answer(answer: Answer) -> list[str]:
    *lines, last = answer.stdout.split("\n")
    lines += [f"{last}⟨no newline⟩"] if last else []
    return lines + [f"(stderr) {line}" for line in answer.error.split("\n")[:-1]]


def _diff_lines(expected: list[str], actual: list[str]) -> Iterator[str]:
    # difflib is quadratic at worst, so it sees only a window from the first difference.
    first = _find_first_difference(expected, actual)
    expected, actual = (lines[max(first - 2, 0) : first + 200] for lines in (expected, actual))
    groups = difflib.SequenceMatcher(None, expected, actual, autojunk=False).get_grouped_opcodes(2)
    for kind, expected_start, expected_end, actual_start, actual_end in (
        code for g in groups for code in g
    ):
        before, after = expected[expected_start:expected_end], actual[actual_start:actual_end]
        if kind == "equal":
            yield from (f"  {escape_invisible(_truncate_line(line, 0))}" for line in before)
            continue
        common_length = _find_first_difference(before[0], after[0]) if before and after else 0
        yield from (f"- {escape_invisible(_truncate_line(line, common_length))}" for line in before)
        yield from (f"+ {escape_invisible(_truncate_line(line, common_length))}" for line in after)


def _find_first_difference(expected: Sequence[str], actual: Sequence[str]) -> int:
    pairs = enumerate(zip(expected, actual, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(expected), len(actual)))


def _truncate_line(line: str, center: int, width: int = _WIDTH) -> str:
    """Shorten a long line around the index `center`."""
    start = max(min(center - width // 2, len(line) - width), 0)
    return "…" * (start > 0) + line[start : start + width] + "…" * (len(line) > start + width)
