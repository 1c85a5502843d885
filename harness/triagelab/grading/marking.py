"""Mark a class: run what is new in Docker, apply the adjustments, and write the reports."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from triage_common.csv_output import format_csv
from triage_common.files import write_atomic
from triage_common.progress import Progress, ignore_progress
from triagelab.course.exercises import Exercise
from triagelab.course.ports import load_ports, load_reference_port
from triagelab.execution.engine import convert_engine_errors
from triagelab.execution.model import Limits, UnavailableError
from triagelab.execution.runner import NOTE, Runner, Runtime
from triagelab.grading.adjustments import (
    OVERRIDE_COLUMNS,
    OVERRIDES_FILE,
    AutomaticMark,
    read_overrides,
)
from triagelab.grading.collection.submissions import ClassExport, Submission, read_export
from triagelab.grading.executor import SubmissionExecutor
from triagelab.grading.grades import ClassGrades, build_grade
from triagelab.grading.lms.matching import match_roster
from triagelab.grading.lms.roster import Roster
from triagelab.grading.record import GradingRecord, open_record
from triagelab.grading.reports import build_report_files, get_page_names
from triagelab.grading.similarity.pairs import compare_submissions
from triagelab.grading.suite import build_grading_suite, compute_tier_points

_MAX_CONTAINERS = 16


@dataclass(frozen=True, kw_only=True)
class GradingOptions:
    """How to mark.

    Args:
        seed: Determines the hidden cases. By default, the record's or a random one.
        weights: As in basics=3,csv=1. By default, the exercise's.
        jobs: Containers at once. By default, as many as the engine fits.
        roster: The gradebook to fill in.
        late_penalty: The percentage that a late submission loses. By default, the record's.
        replace: Whether learners who are no longer in the export may lose their reports.
    """

    seed: str | None = None
    weights: str | None = None
    jobs: int | None = None
    roster: Roster | None = None
    late_penalty: float | None = None
    replace: bool = False


def collect_class(
    exercise: Exercise, export_path: Path, output_directory: Path | None, roster: Roster | None
) -> ClassExport:
    """Return who handed in what. This runs nothing and writes nothing."""
    load_reference_port(exercise)
    roster_ids = {row.id for row in roster.rows} if roster else ()
    return read_export(export_path, load_ports(exercise), output_directory, roster_ids)


def grade_class(
    exercise: Exercise,
    export_path: Path,
    output_directory: Path,
    options: GradingOptions,
    progress: Progress = ignore_progress,
    on_note: Callable[[str], None] = lambda _: None,
) -> ClassGrades:
    """Mark each submission that has no stored result, and write the reports.

    Args:
        exercise: What to mark.
        export_path: The class's zip or directory.
        output_directory: A new directory, or an earlier run's.
        options: How to mark.
        progress: Receives each step's name.
        on_note: Receives each note about the engine, such as a limit that it does not support.
    """
    tier_points = compute_tier_points(exercise, options.weights)
    export = collect_class(exercise, export_path, output_directory, options.roster)
    learners = [submission.learner for submission in export.submissions]
    # Learners' output stays out of the cache that other commands share. The course's solution is
    # built again each time, because it is the control for a build that a busy machine slowed.
    runner = Runner(
        Runtime.DOCKER,
        use_cache=False,
        refresh_cache=True,
        trusted=False,
        use_idle_cores=False,
        on_progress=lambda name, text, *_: on_note(text) if name == NOTE else None,
    )
    container_count = _get_max_container_count(runner)
    with open_record(output_directory, exercise, options.seed) as record:
        if not options.replace:
            record.require_same_class(get_page_names([*learners, *record.list_absentees()]))
        # An error in the overrides file should not wait for the run.
        _add_overridden_absentees(export.submissions, record, options.roster)
        progress("Generating the hidden cases")
        suite = build_grading_suite(exercise, record.index.seed)
        record.save_index()

        executor = SubmissionExecutor(
            suite, record, runner, options.jobs or container_count, progress
        )
        implementations = [
            each.implementation for each in export.submissions if each.implementation
        ]
        results = iter(executor.run_implementations(implementations))
        # If the engine has stopped, its blanks must not replace the reports of an earlier run.
        with convert_engine_errors(
            "The Docker engine stopped", "Start it and run this again to resume."
        ):
            runner.get_engine_client().api.ping()

        progress("Comparing the submissions")
        similarity = compare_submissions(export.submissions)
        progress("Writing the reports")
        if options.late_penalty is not None:
            record.index.late_penalty = options.late_penalty
        late_penalty = record.index.late_penalty
        submissions = _add_overridden_absentees(export.submissions, record, options.roster)
        learners = [submission.learner for submission in submissions]
        overrides = read_overrides(output_directory, learners)
        grades = [
            build_grade(
                submission,
                next(results) if submission.implementation else None,
                suite,
                tier_points,
                overrides.get(submission.learner),
                late_penalty,
                similarity.flags.get(submission.learner, ()),
            )
            for submission in submissions
        ]
        class_grades = ClassGrades(
            suite,
            tier_points,
            grades,
            executor.reused_count,
            export.unassigned_paths,
            late_penalty,
            match_roster(options.roster, learners) if options.roster else None,
            similarity.pairs,
        )
        record.index.marks = [
            AutomaticMark(
                grade.submission.learner,
                grade.automatic_mark,
                grade.submission.is_late,
                is_absent=index >= len(export.submissions),
            )
            for index, grade in enumerate(grades)
        ]
        record.publish(build_report_files(class_grades))
        if not (overrides_path := output_directory / OVERRIDES_FILE).exists():
            write_atomic(overrides_path, "\ufeff" + format_csv(OVERRIDE_COLUMNS, []))
    return class_grades


def _add_overridden_absentees(
    submissions: Sequence[Submission], record: GradingRecord, roster: Roster | None
) -> list[Submission]:
    """Return `submissions`, then an empty one for each other person whom an override names."""
    learners = [submission.learner for submission in submissions]
    if roster:
        absentees = match_roster(roster, learners).list_absent_learners()
    else:
        absentees = record.list_absentees()
    known = {(learner.id or learner.name) for learner in learners}
    absentees = [each for each in absentees if each.id not in known and each.name not in known]
    overrides = read_overrides(record.directory, [*learners, *absentees])
    return [*submissions, *(Submission(each) for each in absentees if each in overrides)]


def _get_max_container_count(runner: Runner) -> int:
    """Return how many containers the engine's own machine can run at once."""
    try:
        client = runner.get_engine_client()
        with convert_engine_errors("The Docker engine does not describe itself", "Restart Docker."):
            info = client.info()
    except UnavailableError as error:
        raise UnavailableError(
            f"{error.cause} Learners' code is not trusted, so it runs only in Docker.",
            error.next_step,
        ) from error
    memory_bound = int(info["MemTotal"] // (2 * Limits.memory_bytes))
    return max(1, min(int(info["NCPU"]), memory_bound, _MAX_CONTAINERS))
