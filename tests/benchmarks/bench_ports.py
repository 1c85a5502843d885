"""Each audit port on 100,000 and 1,000,000 rows, and the reference beside pandera."""

import csv
import random
import sys
import tempfile
from pathlib import Path

from measure import ROOT, build_port, create_parser, install_peer, print_ratio, time_command
from triagelab.course import Course
from triagelab.course.exercises import load_exercise
from triagelab.course.ports import load_ports

LABELS = ["account", "billing", "technical"]

# The checks that both can make: ids present and unique, text present, label allowed, duplicates.
PANDERA = """
import sys, pandas as pd, pandera.pandas as pa
table = pd.read_csv(sys.argv[1], dtype=str, keep_default_na=False)
table = table.apply(lambda column: column.str.strip())
schema = pa.DataFrameSchema({
    "ticket_id": pa.Column(str, pa.Check.str_length(min_value=1), unique=True),
    "text": pa.Column(str, pa.Check.str_length(min_value=1)),
    "label": pa.Column(str, pa.Check.isin(["account", "billing", "technical"])),
})
try:
    schema.validate(table, lazy=True)
except pa.errors.SchemaErrors as errors:
    print(errors.failure_cases.to_csv())
keys = table["text"].str.lower()
first_label = table["label"].groupby(keys).transform("first")
print(keys.duplicated().sum(), table["label"].value_counts())
print(table["ticket_id"][first_label != table["label"]].to_csv())
"""


def write_tickets(path, data_directory, row_count):
    """Pair up real requests, so that nearly every text differs. One row in 200 has a fault."""
    with (data_directory / "clinc150/train.csv").open(encoding="utf-8", newline="") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    generator = random.Random(0)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["ticket_id", "text", "label"])
        for index in range(row_count):
            text = f"Hi, {generator.choice(texts)}. Also {generator.choice(texts)}?"
            text += " \U0001f64f" * (index % 50 == 0)  # Some runtimes then widen every string.
            label = "password" if index % 200 == 0 else generator.choice(LABELS)
            writer.writerow([f"T{index}", text, label])


def main():
    options = create_parser(__doc__).parse_args()
    pandera = install_peer("pandera", "pandera[pandas]") / "python"
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small.csv"), Path(scratch, "large.csv")
        write_tickets(small, options.data, 100_000)
        write_tickets(large, options.data, 1_000_000)
        print(f"1,000,000 rows are {large.stat().st_size / 1e6:.0f} MB")
        answers = set()
        for port in load_ports(load_exercise(Course(ROOT), "audit")):
            command, env = build_port(port, Path(scratch, port.language.name))
            small_timing, large_timing = (
                time_command([*command, file], env=env) for file in (small, large)
            )
            answers.add(large_timing.stdout)
            print(f"{port.title}: 100,000 rows {small_timing}; 1,000,000 rows {large_timing}")
        if len(answers) != 1:
            sys.exit("The ports disagree.")
        reference = [sys.executable, ROOT / "reference/python/ticket_audit.py"]
        ours = time_command([*reference, large], repeat=options.repeat)
        theirs = time_command([pandera, "-c", PANDERA, large], repeat=options.repeat)
    print_ratio("reference, 1,000,000 rows", ours.seconds, "pandera", theirs.seconds, 1)
    print(f"memory: reference {ours.megabytes:.0f} MB, pandera {theirs.megabytes:.0f} MB")


if __name__ == "__main__":
    main()
