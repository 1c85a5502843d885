"""The router's quality on public data, its training time beside fastText, and its commands."""

import csv
import random
import statistics
import sys
import tempfile
from collections import defaultdict
from functools import cache
from pathlib import Path
from unittest import mock

from measure import BIN, ROOT, create_parser, install_peer, print_ratio, time_command
from router_versions import RouterVersions
from ticket_router.fitting import gate
from ticket_router.model import embeddings
from ticket_router.model.inputs import HUMAN_REVIEW
from ticket_router.reading import read_tickets
from ticket_router.scoring import score
from ticket_router.training import train

DATA_SETS = ("banking77", "clinc150")
SEEDS = range(5)
SIZES = (300, 10_000, 100_000)
MAX_EXPLAINED_ROWS = 10_000
MIN_START_UP_RUNS = 7
TIMED_PARTS = ["fasttext", "route", "commands"]

# Reads a CSV file, trains and saves, as `ticket-router train` does.
FASTTEXT = """
import csv, os, re, sys, fasttext
with open(sys.argv[1], newline="", encoding="utf-8") as source, open("lines.txt", "w") as lines:
    for text, label in list(csv.reader(source))[1:]:
        print(f"__label__{label}", *re.findall("[a-z0-9]+", text.lower()), file=lines)
model = fasttext.train_supervised(
    "lines.txt", loss="ova", epoch=50, lr=0.5, wordNgrams=2, minn=3, maxn=5, dim=64,
    bucket=200_000, thread=os.cpu_count(), verbose=0,
)
model.save_model(sys.argv[2])
"""


def cache_embeddings():
    """An embedding does not depend on the seed, and takes most of the time."""
    embed = cache(embeddings.embed_texts)
    return mock.patch.object(embeddings, "embed_texts", lambda texts: embed(tuple(texts)))


def measure_quality(title, directory, out_of_scope, **options):
    """Train on train.csv alone, score test.csv, and route the file `out_of_scope` if it exists."""
    training, test = read_tickets(directory / "train.csv"), read_tickets(directory / "test.csv")
    figures = defaultdict(list)
    for seed in SEEDS:
        router = train(training.texts, training.labels, seed=seed, **options).router
        result = score(router, test.texts, test.labels)
        for name in ("accuracy", "macro_f1", "calibration_error", "coverage", "precision"):
            figures[name].append(getattr(result, name))
        figures["accuracy without rows also in training"].append(result.unseen_only.accuracy)
        figures["queues under the target"].append(
            sum(
                entry.routed_precision < router.precision for entry in result.labels if entry.routed
            )
        )
        figures["has a gate"].append(router.gate_ is not None)
        if out_of_scope.exists():
            decisions = router.route(read_tickets(out_of_scope, need_labels=False).texts)
            share = statistics.mean(decision.route == HUMAN_REVIEW for decision in decisions)
            figures["out-of-scope sent to a person"].append(share)
    print(f"{title}, median (range) of {len(SEEDS)} seeds")
    for name, values in figures.items():
        median, low, high = statistics.median(values), min(values), max(values)
        print(f"  {name}: {median:.4f} ({low:.4f} to {high:.4f})", flush=True)


def measure_teaching_quality(out_of_scope, scratch):
    """Measure the README's router, with its off-topic gate and without."""
    parts = scratch / "parts"
    time_command(
        [BIN / "ticket-router", "split", ROOT / "lessons/data/tickets.csv", "--out", parts]
    )
    measure_quality("teaching tickets", parts, out_of_scope, precision=0.9)
    with mock.patch.object(gate, "MIN_ROUTED_BACKGROUND_SHARE", 2):
        measure_quality("teaching tickets without the gate", parts, out_of_scope, precision=0.9)


def compare_with_fasttext(versions, directory, repeat, scratch):
    source = directory / "train.csv"
    python = install_peer("fasttext", "fasttext==0.9.3") / "python"
    # Ours is short, so a single run would mostly measure whether the imports were in the cache.
    ours, description = versions.time_command(
        ["train", source, "--out", "{version}.model"], scratch, repeat=max(repeat, 3)
    )
    theirs = time_command(
        [python, "-c", FASTTEXT, source, "fasttext.model"], repeat=repeat, cwd=scratch
    )
    work = f"{directory.name}, start, read, train and save"
    print_ratio(work, ours.seconds, "fastText", theirs.seconds, 3)
    print(f"  ticket-router train: {description}; fastText {theirs}", flush=True)


def write_tickets(path, source, row_count):
    """Make any number of distinct tickets, by joining two real ones of one label."""
    by_label = defaultdict(list)
    for text, label in zip(source.texts, source.labels, strict=True):
        by_label[label].append(text)
    generator = random.Random(row_count)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "label"])
        for label in generator.choices(sorted(by_label)[:30], k=row_count):
            writer.writerow([" ".join(generator.sample(by_label[label], 2)), label])


def time_commands(versions, directory, repeat, scratch):
    def report_timing(name, *arguments, **options):
        _, description = versions.time_command(arguments, scratch, **options)
        print(f"ticket-router {name}: {description}", flush=True)

    report_timing("--help", "--help", repeat=repeat)
    report_timing("evaluate", "evaluate", repeat=repeat)
    training, new = read_tickets(directory / "train.csv"), read_tickets(directory / "val.csv")
    for row_count in SIZES:
        write_tickets(scratch / "train.csv", training, row_count)
        write_tickets(scratch / "new.csv", new, row_count)
        rows, model = f"{row_count:,} rows", "{version}.model"
        report_timing(f"train, {rows}", "train", "train.csv", "--out", model)
        for command in ("test", "route", "drift"):
            report_timing(f"{command}, {rows}", command, model, "new.csv")
        if row_count <= MAX_EXPLAINED_ROWS:
            report_timing(f"route --explain, {rows}", "route", model, "new.csv", "--explain")


def compare_route_with_import(versions, directory, repeat, scratch):
    """Time `route --text`, with a default and a portable model of `directory`'s training file."""
    for kind, flags in {"default": [], "portable": ["--portable"]}.items():
        model = f"{{version}}-{kind}.model"
        options = {"include_released": not flags, "env": {"TRIAGELAB_CACHE": str(scratch / kind)}}
        arguments = ["train", directory / "train.csv", "--out", model, *flags]
        versions.time_command(arguments, scratch, **options)
        route = ["route", model, "--text", "where is my new card"]
        _, first_description = versions.time_command(route, scratch, **options)
        # The two alternate, so that a change in the machine's speed affects both.
        programs = [
            [BIN / "ticket-router", *(argument.format(version="current") for argument in route)],
            [sys.executable, "-c", "import sklearn"],
        ]
        rounds = [
            [time_command(program, cwd=scratch, env=options["env"]).seconds for program in programs]
            for _ in range(max(repeat, MIN_START_UP_RUNS))
        ]
        ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        print_ratio(f"route --text, {kind} model", ours, "import sklearn", theirs, 2)
        print(f"  first run with this model: {first_description}", flush=True)


def main():
    parser = create_parser(__doc__)
    parser.add_argument(
        "--only",
        nargs="+",
        choices=["quality", *TIMED_PARTS],
        default=TIMED_PARTS,
        help="default: all but quality, which measures no time",
    )
    parser.add_argument("--embeddings", action="store_true", help="score these too (slow)")
    options = parser.parse_args()
    data, versions = options.data.resolve(), RouterVersions(options.released)
    with tempfile.TemporaryDirectory() as temporary_path:
        scratch = Path(temporary_path)
        if "quality" in options.only:
            measure_teaching_quality(data / "clinc150/oos_test.csv", scratch)
            for name in DATA_SETS:
                files = data / name, data / name / "oos_test.csv"
                measure_quality(name, *files)
                if options.embeddings:
                    with cache_embeddings():
                        measure_quality(f"{name} with embeddings", *files, embeddings=True)
        if "fasttext" in options.only:
            for name in DATA_SETS:
                compare_with_fasttext(versions, data / name, options.repeat, scratch)
        if "route" in options.only:
            compare_route_with_import(versions, data / "banking77", options.repeat, scratch)
        if "commands" in options.only:
            time_commands(versions, data / "clinc150", options.repeat, scratch)


if __name__ == "__main__":
    main()
