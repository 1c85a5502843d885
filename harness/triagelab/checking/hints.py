"""Choose the hint for a failed case from the actual difference, not only from the case."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest

from triagelab.checking.check import CaseResult
from triagelab.checking.verdicts import Answer, Verdict
from triagelab.course.exercises import Exercise

UNIMPLEMENTED_PREFIX = "error: to do:"
"""How the error line of a starter's unwritten function begins."""

_FORMAT_HINTS: list[tuple[Callable[[str], str], str]] = [
    (lambda text: text.removeprefix("\ufeff"), "The output starts with a byte order mark."),
    (lambda text: text.replace("\r\n", "\n"), "Lines end in CRLF. End each with LF alone."),
    (lambda text: text.rstrip("\n"), "Every line, the last too, ends with exactly one LF."),
]


@dataclass(frozen=True)
class Hint:
    """`section` is the heading in the spec to read, if one applies."""

    text: str
    section: str = ""


def choose_hint(exercise: Exercise, result: CaseResult) -> Hint:
    """Return the likeliest cause of the failure in `result`.

    The case's own hint is right only if the difference concerns the case's rule, so unwritten
    functions, output format and the hint rules of `exercise` are tested first.
    """
    case, expected, actual = result.case, result.expected, result.actual
    if result.verdict != Verdict.WRONG_ANSWER or not expected or not actual:
        return Hint(case.hint, case.section)
    if task := get_unwritten_task(result):
        # A case that expects an error may have reached the function only on its way to that error.
        section = "" if expected.error else case.section
        return Hint(f"A function of the starter is still to be written ({task}).", section)
    actual = actual.align_with(expected, exercise.manifest.tolerance)
    if text := _diagnose_format(expected, actual):
        return Hint(text)
    pairs = zip_longest(expected.text.split("\n"), actual.text.split("\n"), fillvalue="")
    expected_line, actual_line = next((pair for pair in pairs if pair[0] != pair[1]), ("", ""))
    for rule in exercise.manifest.hints:
        if re.search(rule.expected, expected_line) and re.search(rule.actual, actual_line):
            if case.section in rule.sections:
                break
            return Hint(rule.hint, next(iter(rule.sections), ""))
    return Hint(case.hint, case.section)


def get_unwritten_task(result: CaseResult) -> str:
    """Return a text such as "write trim" if `result` ended at an unwritten function, else ""."""
    error = result.actual.error if result.actual and result.verdict == Verdict.WRONG_ANSWER else ""
    is_unwritten = error.startswith(UNIMPLEMENTED_PREFIX)
    return error.removeprefix(UNIMPLEMENTED_PREFIX).strip() if is_unwritten else ""


def _diagnose_format(expected: Answer, actual: Answer) -> str:
    """Return a hint if the content is right and only its stream, exit code or encoding is not."""
    if actual.text == expected.text:
        stream = "stderr" if expected.error else "stdout"
        if actual.stdout != expected.stdout:
            return f"The text is right, but it belongs on {stream}."
        return f"The text is right, but the exit code must be {expected.exit_code}."
    for normalize, text in _FORMAT_HINTS:
        if normalize(actual.text) == normalize(expected.text):
            return text
    if re.search("[\udc80-\udcff]", actual.text):
        return "The output is not valid UTF-8. Encode it explicitly, and never cut a character."
    if expected.stdout and actual.stdout.endswith(f"\n{expected.stdout}"):
        return "There are extra lines before the answer. Print debugging text on stderr."
    return ""
