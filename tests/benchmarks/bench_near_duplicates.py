"""Near-duplicates: speed beside cleanlab, recall beside an exact search, and growth with size."""

import csv
import random
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

import measure
from ticket_router import near_duplicates
from ticket_router.reading import read_tickets

FOOTER = (
    "\n--\nThis message and its attachments are confidential. If it reached you by mistake, "
    "please tell the sender and delete it. Example Ltd is registered in England, number 01234567."
)

# Both programs time the search alone, from texts in memory, and print the seconds and a count.
OURS = """
import csv, sys, time
from ticket_router.near_duplicates import cluster, groups
texts = [row["text"] for row in csv.DictReader(open(sys.argv[1], encoding="utf-8", newline=""))]
start = time.perf_counter()
duplicates = groups(cluster(texts))
print(time.perf_counter() - start, max(map(len, duplicates), default=1))
"""
CLEANLAB = """
import csv, sys, time
from cleanlab import Datalab
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestNeighbors
texts = [row["text"] for row in csv.DictReader(open(sys.argv[1], encoding="utf-8", newline=""))]
start = time.perf_counter()
X = TfidfVectorizer(analyzer="char", ngram_range=(3, 5)).fit_transform(texts)
graph = NearestNeighbors(n_neighbors=10, metric="cosine").fit(X).kneighbors_graph(mode="distance")
lab = Datalab({"text": texts}, verbosity=0)
lab.find_issues(knn_graph=graph, issue_types={"near_duplicate": {}})
print(time.perf_counter() - start, lab.get_issues("near_duplicate").is_near_duplicate_issue.sum())
"""


def time_search(python, program, file, repeat=1):
    """Return the median seconds of the search, the count it printed, and the whole process."""
    runs = [measure.time_command([python, "-c", program, file]) for _ in range(repeat)]
    return sorted(
        ((float(run.stdout.split()[-2]), int(run.stdout.split()[-1]), run) for run in runs),
        key=lambda result: result[0],
    )[repeat // 2]


def find_exact_pairs(texts):
    """Compare every text with every other, by scikit-learn's n-grams."""
    keys = [near_duplicates.letters(text) for text in texts]
    grams = CountVectorizer(analyzer="char", ngram_range=(3, 5), binary=True, dtype=np.float32)
    X = grams.fit_transform(keys)
    sizes = X.getnnz(axis=1)
    for start in range(0, len(keys), 1000):
        shared_counts = (X[start : start + 1000] @ X[start:].T).toarray()
        union_sizes = sizes[start : start + 1000, None] + sizes[start:] - shared_counts
        yield from (
            np.argwhere(np.triu((5 * shared_counts >= 4 * union_sizes) & (shared_counts > 0), 1))
            + start
        )


def measure_recall(name, texts):
    pairs = np.array(list(find_exact_pairs(texts)))
    for kind, footer in (("", ""), (" under a shared footer", FOOTER)):
        clusters = near_duplicates.cluster([text + footer for text in texts])
        is_linked = clusters[pairs[:, 0]] == clusters[pairs[:, 1]]
        verdict = "met" if is_linked.mean() >= 0.95 else "MISSED"
        print(
            f"recall, {name}{kind}: {is_linked.sum()} of {len(is_linked)} pairs, "
            f"{is_linked.mean():.1%} (target 95%, {verdict}), "
            f"largest cluster {np.bincount(clusters).max()}",
            flush=True,
        )


def measure_growth(name, texts, directory, repeat):
    """Time a tenth of the texts and then all of them."""
    seconds = []
    for size in (len(texts) // 10, len(texts)):
        with (directory / "texts.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(zip(["text", *texts[:size]], strict=True))
        search_seconds, largest, run = time_search(
            sys.executable, OURS, directory / "texts.csv", repeat
        )
        seconds.append(search_seconds)
        print(
            f"{name}, {size:,} rows: {search_seconds:.2f} s, "
            f"{run.megabytes:.0f} MB, largest {largest:,}"
        )
    verdict = "met" if run.megabytes < 500 else "MISSED"
    print(f"  {seconds[1] / seconds[0]:.1f}x the time for 10x the rows (500 MB: {verdict})")


def main():
    arguments = measure.create_parser(__doc__).parse_args()
    files = {name: arguments.data / name / "train.csv" for name in ("banking77", "clinc150")}
    python = measure.install_peer("cleanlab", "cleanlab[datalab]") / "python"
    ours, _, our_run = time_search(sys.executable, OURS, files["banking77"], arguments.repeat)
    theirs, _, their_run = time_search(python, CLEANLAB, files["banking77"])
    measure.print_ratio("near-duplicates, banking77", ours, "cleanlab", theirs, target=10)
    print(f"  whole process: {our_run}; cleanlab {their_run}")
    if arguments.released:
        released_python = arguments.released / ".venv/bin/python"
        seconds, _, run = time_search(released_python, OURS, files["banking77"], arguments.repeat)
        print(f"  released: {seconds:.2f} s; whole process: {run}")

    pool = []
    for name, file in files.items():
        texts = read_tickets(file).texts
        measure_recall(name, texts)
        pool += texts

    generator = random.Random(0)
    mixed = [" ".join(generator.sample(pool, 2)) for _ in range(100_000)]
    form_letters = [
        f"Order {number} has still not arrived, although I paid for express delivery last week. "
        "Please tell me where it is."
        for number in generator.sample(range(100_000, 1_000_000), 100_000)
    ]
    with tempfile.TemporaryDirectory() as directory:
        for name, texts in [
            ("two requests a row", mixed),
            ("the same under a footer", [text + FOOTER for text in mixed]),
            ("order numbers", form_letters),
        ]:
            measure_growth(name, texts, Path(directory), repeat=1)


if __name__ == "__main__":
    main()
