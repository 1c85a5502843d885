"""Time the stages of `grade` that need no container, on a generated Canvas class of SIZE."""

import argparse
import random
import resource
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from copied_solutions import insert_statements, load_independent_solutions
from generated_class import GeneratedSubmission, write_canvas_zip
from triage_common.csv_output import format_csv
from triagelab.checking.verdicts import Verdict
from triagelab.course import get_packaged_course
from triagelab.course.exercises import load_exercise
from triagelab.course.ports import load_ports
from triagelab.grading.grades import ClassGrades, build_grade
from triagelab.grading.lms.matching import match_roster
from triagelab.grading.lms.roster import read_roster
from triagelab.grading.marking import collect_class
from triagelab.grading.reports import build_report_files
from triagelab.grading.results import Failure, SubmissionResult
from triagelab.grading.similarity.pairs import compare_submissions
from triagelab.grading.suite import build_grading_suite, compute_tier_points


def write_class(exercise, size, directory):
    """Write an export in every language, in which no two sources are equal, and its roster."""
    generator = random.Random(0)
    solutions = [
        (port, insert_statements(port, source, interval).splitlines())
        for port in load_ports(exercise)
        for source in load_independent_solutions(port).values()
        for interval in (2, 1000)
    ]
    submissions = []
    for index in range(size):
        port, lines = generator.choice(solutions)
        # Each omits a few statements. Nothing is run, so the result need not compile.
        source = "\n".join(
            line for line in lines if " = " not in line or generator.random() > 0.2
        ) + "\n" * (index // 100 + 1)
        submissions.append(GeneratedSubmission(f"learner{index}", port.source.name, source, 0, ""))
    write_canvas_zip(directory / "class.zip", submissions)
    rows = [[each.name, str(number), "A", ""] for number, each in enumerate(submissions, 100)]
    header = ["Student", "ID", "Section", "Audit (1)"]
    roster = format_csv(header, [["Points Possible", "", "", "100"], *rows])
    (directory / "roster.csv").write_text(roster, encoding="utf-8")


def generate_result(suite, generator):
    """Return a result in which up to a fifth of the cases failed."""
    failure = Failure(Verdict.WRONG_ANSWER, ["-rows=8", "+rows=7", " valid_rows=5"], "Count again.")
    share = generator.uniform(0, 0.2)
    public, hidden = (
        {case.id: failure for case in cases if generator.random() < share}
        for cases in (suite.public, suite.hidden_runs)
    )
    return SubmissionResult("generated", public, hidden)


@contextmanager
def time_stage(name):
    """Print the stage's wall time, and the process's peak memory so far."""
    start = time.perf_counter()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{name}: {time.perf_counter() - start:.2f} s, {megabytes:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", type=int, metavar="SIZE")
    size = parser.parse_args().size
    exercise = load_exercise(get_packaged_course(), "audit")
    suite, points = build_grading_suite(exercise, "a seed"), compute_tier_points(exercise, None)
    with tempfile.TemporaryDirectory() as temporary:
        write_class(exercise, size, directory := Path(temporary))
        with time_stage(f"grade, collection, {size:,} submissions"):
            roster = read_roster(directory / "roster.csv")
            submissions = collect_class(exercise, directory / "class.zip", None, roster).submissions
    assert sum(each.implementation is not None for each in submissions) == size
    with time_stage(f"grade, similarity, {size:,} submissions"):
        similarity = compare_submissions(submissions)
    generator = random.Random(0)
    results = [generate_result(suite, generator) for _ in submissions]
    with time_stage(f"grade, reports, {size:,} submissions"):
        grades = [
            build_grade(
                each, result, suite, points, None, 0, similarity.flags.get(each.learner, ())
            )
            for each, result in zip(submissions, results, strict=True)
        ]
        roster_match = match_roster(roster, [each.learner for each in submissions])
        build_report_files(
            ClassGrades(
                suite, points, grades, roster_match=roster_match, similar_pairs=similarity.pairs
            )
        )


if __name__ == "__main__":
    main()
