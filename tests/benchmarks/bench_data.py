"""Time reading, auditing and splitting at three sizes, by command and through the library."""

import csv
import json
import random
import shutil
import sys
import tempfile
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import openpyxl

import bench_ports
from measure import create_parser, install_peer, print_ratio, time_command
from router_versions import RouterVersions
from ticket_router.reading import read_tickets

SIZES = (1_000, 10_000, 100_000)
LABEL_COUNT = 15
MAX_AUDIT_SECONDS = 15
HEADER = ("ticket_id", "created", "customer", "text", "label")

# A program that uses the library imports it once, so import time is excluded.
LIBRARY_SCRIPT = """
import sys, time
import ticket_router.auditing.deep_checks, ticket_router.auditing.leaks
import ticket_router.reading.workbook
from ticket_router.auditing import audit_tickets
from ticket_router.dates import parse_dates
from ticket_router.privacy import mask
from ticket_router.reading import read_tickets
from ticket_router.splitting import split_rows
tickets = read_tickets("tickets.csv")
for call in sys.argv[1:]:
    start = time.perf_counter()
    eval(call)
    print(time.perf_counter() - start)
"""
CALLS = {
    "read_tickets, CSV": "read_tickets('tickets.csv')",
    "read_tickets, JSON Lines": "read_tickets('tickets.jsonl')",
    "read_tickets, xlsx": "read_tickets('tickets.xlsx')",
    "parse_dates": "parse_dates(tickets.column('created'))",
    "mask": "list(map(mask, tickets.texts))",
    "split_rows": "split_rows(tickets.texts, tickets.labels)",
    "audit_tickets": "audit_tickets(tickets)",
}
# At the largest size a release is not timed on these, which cost as much as the plain commands.
SLOW_VARIANTS = [
    "audit tickets.csv --html {version}.html",
    "split tickets.csv --out parts --time created",
]
COMMANDS = [
    "audit tickets.csv --quick",
    "audit tickets.csv",
    "split tickets.csv --out parts",
    *SLOW_VARIANTS,
]


def write_tickets(directory, requests, size):
    """Join three real requests with one label into each ticket, so that few are near-duplicates."""
    generator = random.Random(0)
    rows = []
    for number in range(size):
        label = generator.choice(list(requests))
        created = datetime(2025, 1, 1) + timedelta(minutes=generator.randrange(500_000))
        customer = f"C{generator.randrange(size // 3)}"
        text = ". ".join(generator.sample(requests[label], 3))
        rows.append((f"T{number}", f"{created:%m/%d/%Y %I:%M %p}", customer, text, label))
    with (directory / "tickets.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([HEADER, *rows])
    objects = (json.dumps(dict(zip(HEADER, row, strict=True))) for row in rows)
    (directory / "tickets.jsonl").write_text("\n".join(objects))
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    for row in (HEADER, *rows):
        sheet.append(row)
    workbook.save(directory / "tickets.xlsx")


def time_size(versions, requests, size, repeat):
    """Print the time of each command and library call on `size` rows."""
    with tempfile.TemporaryDirectory() as temporary_path:
        directory = Path(temporary_path)
        write_tickets(directory, requests, size)
        remove_parts = partial(shutil.rmtree, directory / "parts", ignore_errors=True)
        for command in COMMANDS:
            timing, description = versions.time_command(
                command.split(),
                directory,
                include_released=size < SIZES[-1] or command not in SLOW_VARIANTS,
                repeat=repeat,
                before=remove_parts,
            )
            if command == "audit tickets.csv" and size == SIZES[-1]:
                verdict = "met" if timing.seconds <= MAX_AUDIT_SECONDS else "MISSED"
                description += f" (target {MAX_AUDIT_SECONDS} s, {verdict})"
            print(
                f"{command.replace('{version}', 'audit')}, {size:,} rows: {description}", flush=True
            )
        run = time_command([sys.executable, "-c", LIBRARY_SCRIPT, *CALLS.values()], cwd=directory)
        for name, seconds in zip(CALLS, map(float, run.stdout.split()), strict=True):
            print(f"{name}, {size:,} rows: {seconds:.3f} s", flush=True)


def compare_with_pandera(versions, data_directory, repeat):
    python = install_peer("pandera", "pandera[pandas]") / "python"
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "tickets.csv")
        bench_ports.write_tickets(path, data_directory, 1_000_000)
        arguments = ["audit", path, "--quick", "--labels", ",".join(bench_ports.LABELS)]
        ours, description = versions.time_command(arguments, directory, repeat=repeat)
        theirs = time_command([python, "-c", bench_ports.PANDERA, path], repeat=repeat)
    work = "audit --quick, 1,000,000 rows"
    print_ratio(work, ours.seconds, "pandera", theirs.seconds, 1)
    verdict = "met" if ours.megabytes < theirs.megabytes else "MISSED"
    print(f"{work}: {description}; pandera {theirs} (target less memory, {verdict})", flush=True)


def main():
    options = create_parser(__doc__).parse_args()
    versions = RouterVersions(options.released)
    source = read_tickets(options.data / "clinc150/train.csv")
    requests = {}
    for index, text in enumerate(source.texts):
        requests.setdefault(f"queue{index * LABEL_COUNT // len(source)}", []).append(text)
    for size in SIZES:
        time_size(versions, requests, size, options.repeat if size < SIZES[-1] else 1)
    compare_with_pandera(versions, options.data, options.repeat)


if __name__ == "__main__":
    main()
