"""An exercise's cases and rules of judgement, as the data that static/judge.js reads."""

from base64 import b64encode
from collections.abc import Sequence

import msgspec

from triage_common.errors import UserError
from triagelab.checking.diff import format_arguments, format_excerpt
from triagelab.checking.expected import load_expected
from triagelab.checking.hints import UNIMPLEMENTED_PREFIX
from triagelab.checking.verdicts import ERROR_EXIT_CODE, Answer
from triagelab.course.cases import Case, load_cases, rank_cases
from triagelab.course.exercises import Exercise
from triagelab.execution.runner import MAX_EXCESS_LIMIT_FAILURES
from triagelab.reporting.evidence import EXPLANATIONS
from triagelab.site.parsing.pages import Page

TIMEOUT_FACTOR = 2
"""A browser measures only wall-clock time, and WebAssembly is slower than a native toolchain."""


def build_suite(exercise: Exercise, pages: Sequence[Page]) -> dict[str, object]:
    """Return the cases of `exercise`, with expected outputs and links to lessons in `pages`."""
    manifest, cases = exercise.manifest, load_cases(exercise)
    answers = load_expected(exercise, cases)
    if missing := [case.id for case in cases if case.id not in answers]:
        raise UserError(
            f"The case {missing[0]} of {exercise.name} has no expected output.",
            "Run: triagelab expected",
        )
    limits = exercise.limits.scale_for([case.job for case in cases])
    priorities = rank_cases(exercise, cases)
    lessons = {
        name: {"title": page.title, "url": page.url}
        for name in {case.lesson for case in cases}
        if (page := find_lesson_page(exercise, name, pages))
    }
    return {
        "tolerance": manifest.tolerance,
        "hints": msgspec.to_builtins(manifest.hints),
        "learnerSteps": manifest.learner_steps,
        "explanations": EXPLANATIONS,
        "errorExitCode": ERROR_EXIT_CODE,
        "unimplementedPrefix": UNIMPLEMENTED_PREFIX,
        "maxExcessLimitFailures": MAX_EXCESS_LIMIT_FAILURES,
        "timeoutSeconds": TIMEOUT_FACTOR * limits.cpu_seconds,
        "maxOutputBytes": limits.output_bytes,
        "cases": [
            _describe_case(case, answers[case.id])
            | {"priority": priorities[case.id], "lesson": lessons.get(case.lesson)}
            for case in cases
        ],
    }


def find_lesson_page(exercise: Exercise, name: int | str, pages: Sequence[Page]) -> Page | None:
    """Return the page among `pages` that `exercise` or one of its cases calls `name`."""
    path = exercise.course.find_lesson(name)
    return next((page for page in pages if page.path == path), None)


def _describe_case(case: Case, expected: Answer) -> dict[str, object]:
    files = case.job.files
    return {
        **{key: getattr(case, key) for key in ("id", "tier", "step", "rule", "hint", "section")},
        "args": case.job.args,
        "argumentText": format_arguments(case.job.args),
        "files": {name: b64encode(content).decode() for name, content in files.items()},
        "excerpts": {
            name: format_excerpt(content.decode(errors="surrogateescape"), max_lines=10)
            for name, content in files.items()
        },
        "expected": {
            "stdout": expected.stdout,
            "error": expected.error,
            "exitCode": expected.exit_code,
        },
    }
