"""Wall time and peak memory of each `triagelab` command that has no benchmark of its own.

Ports run on local toolchains, and the cache starts empty. --repeat applies to the commands that
take about a second or less. --full adds 100,000 rows and 3,000 submissions, and several minutes.
"""

import random
import shutil
import sys
import tarfile
import tempfile
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from measure import BIN, ROOT, create_parser, time_command
from ticket_router.reading import read_tickets
from triage_common.csv_output import format_csv

SMALL_ROW_COUNT = 300


def time_triagelab(directory, name, *arguments, repeat=1, before=None):
    """Print the timing of one command. Its output, `directory`/out, is removed before each run."""

    def prepare():
        shutil.rmtree(directory / "out", ignore_errors=True)
        (directory / "out.zip").unlink(missing_ok=True)
        if before:
            before()

    timing = time_command(
        [BIN / "triagelab", *arguments],
        repeat=repeat,
        before=prepare,
        cwd=directory,
        env={"TRIAGELAB_RUNTIME": "local", "TRIAGELAB_CACHE": str(directory / "cache")},
    )
    print(f"{name}: {timing}", flush=True)


def write_tickets(path, tickets, row_count):
    """Write distinct tickets, each two requests with one label, and a customer and a date."""
    generator, texts_by_label = random.Random(0), {}
    for text, label in zip(tickets.texts, tickets.labels, strict=True):
        texts_by_label.setdefault(label, []).append(text)
    labels = sorted(texts_by_label)[:10]
    rows = [
        [
            str(index),
            " ".join(generator.sample(texts_by_label[label], 2)),
            label,
            label if index % 10 else generator.choice(labels),
            f"C{generator.randrange(row_count // 3)}",
            str(date(2025, 1, 1) + timedelta(index * 365 // row_count)),
        ]
        for index, label in enumerate(generator.choices(labels, k=row_count))
    ]
    header = ["id", "text", "label", "prediction", "customer", "created"]
    path.write_bytes(format_csv(header, rows).encode())
    return path


def measure_course_commands(directory, repeat):
    run = partial(time_triagelab, directory, repeat=repeat)
    copy_course = partial(shutil.copytree, directory / "course", directory / "out")

    def extract_version1():
        with tarfile.open(ROOT / "tests/fixtures/version1/course.tar.xz") as archive:
            archive.extractall(directory / "out", filter="data")

    time_command([BIN / "triagelab", "init", directory / "course"], cwd=directory)
    run("--help", "--help")
    run("doctor", "doctor")
    run("start", "start", "java", "out")
    run("init", "init", "out")
    run("init --student", "init", "out", "--student")
    run("upgrade, up to date", "upgrade", "out", before=copy_course)
    run("upgrade, from version 1", "upgrade", "out/course", before=extract_version1)
    run("exercise new", "exercise", "new", "word-count", "--course", "out", before=copy_course)
    run("lessons new", "lessons", "new", "A title", "--course", "out", before=copy_course)
    run("gradescope", "gradescope", "--out", "out.zip", repeat=1)
    # These two cache their results, so a second run is a different job.
    for name, *arguments in [
        ("expected --check", "expected", "--check", "--exercise", "audit"),
        ("lessons export, one page", "lessons", "export", "--out", "out", "--only", "1"),
    ]:
        run(f"{name}, first run", *arguments, repeat=1)
        run(f"{name}, again", *arguments)


def measure_data_commands(directory, tickets, row_counts, repeat):
    training = write_tickets(directory / "train.csv", tickets, SMALL_ROW_COUNT)
    model = directory / "model.csv"
    time_command([BIN / "ticket-router", "train", training, "--portable", "--out", model])
    for row_count in row_counts:
        file = write_tickets(directory / "tickets.csv", tickets, row_count)
        run = partial(time_triagelab, directory)
        size = f"{row_count:,} rows"
        inputs = {name: [file] for name in ("audit", "metrics", "split")}
        inputs |= {"classify": [training, file], "route": [model, file]}
        if row_count == SMALL_ROW_COUNT:  # The Python port takes minutes on 10,000 rows.
            inputs["train"] = [file]
        for exercise, files in inputs.items():
            run(f"compare, {exercise}, {size}", "compare", "--exercise", exercise, *files)
        run(f"run, {size}", "run", "--language", "python", "--", file, repeat=repeat)
        run(f"portfolio, {size}", "portfolio", file, "--out", "out")


def main():
    parser = create_parser(__doc__)
    parser.add_argument("--full", action="store_true", help="add the largest sizes")
    options = parser.parse_args()
    tickets = read_tickets(options.data / "banking77/train.csv")
    with tempfile.TemporaryDirectory() as temporary:
        measure_course_commands(Path(temporary), options.repeat)
        row_counts = [SMALL_ROW_COUNT, 10_000] + [100_000] * options.full
        measure_data_commands(Path(temporary), tickets, row_counts, options.repeat)
    for size in [30, 300] + [3_000] * options.full:
        command = [sys.executable, Path(__file__).with_name("grading_stages.py"), size]
        print(time_command(command).stdout, end="", flush=True)


if __name__ == "__main__":
    main()
