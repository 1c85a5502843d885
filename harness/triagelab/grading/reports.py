"""The gradebook, the feedback pages, the class summary and the files for Canvas and Moodle."""

import json
import re
import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from triage_common.cache import compute_digest
from triage_common.csv_output import format_csv
from triage_common.files import is_reserved_name
from triage_common.formatting import sanitize_line
from triage_common.templates import create_environment
from triagelab.checking.diff import escape_invisible, format_excerpt
from triagelab.checking.verdicts import Verdict
from triagelab.course.cases import Case, get_input_paths
from triagelab.generation.registry import HiddenCase
from triagelab.grading.collection.owners import Learner
from triagelab.grading.grades import ClassGrades, Grade
from triagelab.grading.lms.feedback import LMS_FEEDBACK_FILE, build_feedback_zip
from triagelab.grading.lms.matching import LMS_GRADES_FILE
from triagelab.grading.scores import round_preserving_sum
from triagelab.grading.suite import GradingSuite

SIMILARITY_FILE = "similarity.html"
_MAX_SIDE_BY_SIDE_PAIRS = 100
_MAX_COMMON_FAILURES = 10


@dataclass(frozen=True)
class CommonFailure:
    case: Case | HiddenCase
    learner_count: int


def build_report_files(result: ClassGrades) -> dict[str, bytes]:
    """Return every report, by its path in the output directory."""
    html_templates, text_templates = create_templates(True), create_templates(False)
    page_names = get_page_names([grade.submission.learner for grade in result.grades])
    rows = list(zip(result.grades, page_names, strict=True))
    find_lesson = cache(result.suite.exercise.course.find_lesson)  # Each call lists a directory.
    feedback = []
    for grade in result.grades:
        context = build_feedback_context(grade, result, find_lesson)
        html = html_templates.get_template("feedback.html").render(context)
        text = text_templates.get_template("feedback.txt").render(context)
        feedback.append((grade.submission, html, text))
    texts = {name: html for name, (_, html, _) in zip(page_names, feedback, strict=True)}
    texts["summary.html"] = _render_summary(html_templates, result, rows)
    if result.similar_pairs:
        texts[SIMILARITY_FILE] = html_templates.get_template(SIMILARITY_FILE).render(
            result=result, max_shown_count=_MAX_SIDE_BY_SIDE_PAIRS
        )
    # The byte order mark makes Excel read names as UTF-8.
    texts["gradebook.csv"] = "\ufeff" + _format_gradebook(result, rows)
    files = {name: text.encode() for name, text in texts.items()}
    if archive := build_feedback_zip(feedback, result.roster_match):
        files[LMS_FEEDBACK_FILE] = archive
    if result.roster_match:
        files[LMS_GRADES_FILE] = result.roster_match.fill_roster(
            each.final for each in result.grades
        )
    return files | dict(_list_hidden_files(result.suite))


def get_page_names(learners: Sequence[Learner]) -> list[str]:
    """Return a file name for each learner that is valid on any system, and differs in any case."""
    stems = [
        "-".join(
            [*re.findall(r"[^\W_]+", each.name.lower()[:45]), re.sub(r"\W", "-", each.id[-30:])]
        ).strip("-")
        for each in learners
    ]
    counts = Counter(stem.casefold() for stem in stems)
    return [
        f"feedback/{stem}.html"
        if stem and counts[stem.casefold()] == 1 and not is_reserved_name(stem)
        else f"feedback/{stem}_{compute_digest(learner.name, learner.id)[:8]}.html"
        for stem, learner in zip(stems, learners, strict=True)
    ]


def build_feedback_context(
    grade: Grade, result: ClassGrades, find_lesson: Callable[[int | str], Path | None] | None = None
) -> dict[str, Any]:
    """Return what a learner may see. Of the hidden run, that is counts and the spec's sections.

    Args:
        grade: The learner's grade.
        result: The class's grades.
        find_lesson: Used in place of the course's method of that name.
    """
    score, exercise = grade.score, result.suite.exercise
    find_lesson = find_lesson or exercise.course.find_lesson
    failed = score.public_failures if score else {}
    not_run = (Verdict.BUILD_ERROR, Verdict.ABANDONED)
    return {
        "exercise": exercise,
        "submission": grade.submission,
        "status": grade.status,
        "automatic_mark": grade.automatic_mark,
        "final": grade.final,
        "tiers": score.tiers if score else (),
        "unweighted_tiers": result.unweighted_tiers,
        "environment": score.environment if score else "",
        "build_error": score.build_error if score else (),
        "failures": [
            (case, failed[case.id], find_lesson(case.lesson))
            for case in result.suite.public
            if case.id in failed and failed[case.id].verdict not in not_run
        ],
        "abandoned_count": sum(each.verdict == Verdict.ABANDONED for each in failed.values()),
        "was_hidden_run": bool(score and (score.public.passed or score.hidden.passed)),
        "sections": sorted({case.section for case in score.failed_hidden_cases}) if score else (),
    }


def create_templates(autoescape: bool) -> Environment:
    """Return the reports' templates. `autoescape` is True for HTML, and False for plain text."""
    environment = create_environment(
        PackageLoader(__package__),
        autoescape=autoescape,
        finalize=lambda value: sanitize_line(value) if type(value) is str else value,
    )
    environment.filters.update(
        visible=escape_invisible,
        excerpt=lambda data: format_excerpt(data.decode(errors="surrogateescape"), max_lines=10),
        points=lambda number: f"{round(number, 1):g}",
    )
    return environment


def _format_gradebook(result: ClassGrades, rows: Sequence[tuple[Grade, str]]) -> str:
    header = ["name", "id", "mark", "status", "language", *result.tier_points]
    header += ["public_passed", "hidden_passed", "late", "flags", "note", "feedback"]
    header += ["automatic_mark", "adjustment", "comment"]

    def list_cells(grade: Grade, page_name: str) -> list[str]:
        submission, score, final = grade.submission, grade.score, grade.final
        score_cells = [""] * (len(result.tier_points) + 2)
        if score:
            score_cells = [f"{tier.points:.1f}" for tier in score.tiers]
            score_cells += [str(score.public.passed), str(score.hidden.passed)]
        return [
            submission.learner.name,
            submission.learner.id,
            str(final),
            grade.status,
            submission.implementation.port.title if submission.implementation else "",
            *score_cells,
            "yes" * final.is_late,
            " and ".join(grade.flags),
            grade.note,
            page_name,
            "" if grade.automatic_mark is None else f"{grade.automatic_mark:.1f}",
            final.adjustment,
            final.comment,
        ]

    table = ([*map(sanitize_line, list_cells(*row))] for row in rows)
    return format_csv(header, table, for_spreadsheet=True)


def _render_summary(
    templates: Environment, result: ClassGrades, rows: Sequence[tuple[Grade, str]]
) -> str:
    marks, grades = result.marks, result.grades
    bands = Counter(min(int(mark // 10), 9) for mark in marks)
    zeros = Counter(
        each.note if each.score else each.status for each in grades if each.automatic_mark == 0
    )
    # A program that earned nothing fails everything, which does not show what the class finds hard.
    scores = [grade.score for grade in grades if grade.score and grade.score.mark]
    public_counts = Counter(case_id for score in scores for case_id in score.public_failures)
    hidden_counts = Counter(case.id for score in scores for case in score.failed_hidden_cases)
    return templates.get_template("summary.html").render(
        result=result,
        rows=rows,
        weights=dict(
            zip(
                result.tier_points,
                round_preserving_sum([*result.tier_points.values()]),
                strict=True,
            )
        ),
        median=statistics.median(marks) if marks else None,
        bands=[bands[band] for band in range(10)],
        zeros=zeros.most_common(),
        scoring_count=len(scores),
        public=_rank_failures(result.suite.public, public_counts),
        hidden=_rank_failures(result.suite.hidden, hidden_counts),
    )


def _rank_failures(cases: Sequence[Case | HiddenCase], counts: Counter[str]) -> list[CommonFailure]:
    failures = [CommonFailure(case, counts[case.id]) for case in cases if counts[case.id]]
    return sorted(failures, key=lambda failure: -failure.learner_count)[:_MAX_COMMON_FAILURES]


def _list_hidden_files(suite: GradingSuite) -> Iterator[tuple[str, bytes]]:
    """Yield each hidden input, and a description with its arguments and answer, for appeals."""
    for case in suite.hidden_runs:
        base_path = Path(f"private/hidden/{case.id}.toml")
        input_paths = get_input_paths(suite.exercise, base_path)
        for name, path in input_paths.items():
            yield path.as_posix(), case.job.files.get(name, b"")
        answer = suite.hidden_expected[case.id].text
        description = f"{case.rule}\nArguments: {json.dumps(case.job.args)}\n\n{answer}"
        suffix = ".answer.txt" if base_path.with_suffix(".txt") in input_paths.values() else ".txt"
        yield base_path.with_suffix(suffix).as_posix(), description.encode(errors="surrogateescape")
