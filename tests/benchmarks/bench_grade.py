"""Mark a generated class of 60 in five languages, check every mark, and time it beside 6.

Needs a Docker engine. The class has twelve kinds of submission in each language, and the small
class is a cross-section of it. The 60 take several minutes.
"""

import csv
import sys
import tempfile
from pathlib import Path

from generated_class import KINDS, generate_submission, write_canvas_zip
from measure import BIN, create_parser, time_command
from triagelab.course import get_packaged_course
from triagelab.course.exercises import load_exercise
from triagelab.course.ports import load_ports
from triagelab.execution import engine
from triagelab.grading.suite import build_grading_suite

SEED = "the benchmark's own seed"
TARGET_SECONDS = 1.5


def measure_grading(directory, name, submissions, bin_directory=BIN):
    """Mark a class, exit unless each mark is as expected, and return the time for each."""
    write_canvas_zip(archive := directory / f"{name}.zip", submissions)
    client = engine.connect()
    # The shell prints the process id that the grader then takes, and labels its containers with.
    command = ["sh", "-c", 'echo $$; exec "$@"', "sh", bin_directory / "triagelab"]
    timing = time_command(
        [*command, "grade", archive, "--out", directory / name, "--seed", SEED], cwd=directory
    )
    pid = timing.stdout.split()[0]
    for container in client.api.containers(all=True, filters={"label": engine.OWNER}):
        if container["Labels"][engine.OWNER].endswith(f":{pid}"):
            sys.exit(f"A container was left behind: {container['Id']}")
    text = (directory / name / "gradebook.csv").read_text(encoding="utf-8-sig")
    rows = csv.DictReader(text.splitlines())
    actual = {row["name"]: (float(row["mark"]), row["note"]) for row in rows}
    expected = {each.name: (each.expected_mark, each.expected_note) for each in submissions}
    if bin_directory != BIN:  # Another release words its notes differently.
        actual = {key: (mark, expected[key][1]) for key, (mark, _) in actual.items()}
    if actual != expected:
        sys.exit(f"Wrong marks: {sorted(actual.items() ^ expected.items())}")
    seconds = timing.seconds / len(submissions)
    print(f"{name}: {len(submissions)} expected marks, {timing}, {seconds:.2f} s each", flush=True)
    return seconds


def main():
    options = create_parser(__doc__).parse_args()
    exercise = load_exercise(get_packaged_course(), "audit")
    ports, suite = load_ports(exercise), build_grading_suite(exercise, SEED)
    submissions = [generate_submission(port, kind, suite) for kind in KINDS for port in ports]
    sample = submissions[::11]  # Six kinds, and every language.
    with tempfile.TemporaryDirectory() as temporary:
        directory = Path(temporary)
        # The course's own ports are verified once for each seed.
        measure_grading(directory, "warm-up", sample)
        small_seconds = measure_grading(directory, "six", sample)
        seconds = measure_grading(directory, "sixty", submissions)
        print("Again, with nothing changed:")
        measure_grading(directory, "sixty", submissions)
        if options.released:  # It must give the same marks.
            measure_grading(directory, "released-warm-up", sample, options.released / ".venv/bin")
            measure_grading(directory, "released", submissions, options.released / ".venv/bin")
    print(f"Time for each submission at 60 against 6: {seconds / small_seconds:.2f}x (1x is flat)")
    verdict = "met" if seconds <= TARGET_SECONDS else "MISSED"
    print(f"grade: {seconds:.2f} s for each submission (target {TARGET_SECONDS} s, {verdict})")


if __name__ == "__main__":
    main()
