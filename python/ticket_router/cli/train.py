"""`ticket-router train`"""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ticket_router.cli import options, runs
from ticket_router.cli.layout import format_field, format_percent, print_lines
from ticket_router.errors import UserError
from ticket_router.experiments import Stopwatch
from ticket_router.reading import ColumnNames, ReadOptions, Tickets
from triage_common import console
from triage_common.formatting import format_count, truncate_text
from triage_common.progress import show_steps

if TYPE_CHECKING:
    from ticket_router.training import TrainingReport

MAX_LABELS_SHOWN = 6
LATENCY_SAMPLE_SIZE = 100
METHOD_DESCRIPTIONS = {
    "given": "from the validation file",
    "holdout": "held out, then learned from too",
    "out-of-fold": "held out a fifth at a time",
}


@options.add_read_options
def train(
    file: Annotated[Path, typer.Argument(help="Labelled tickets: CSV, xlsx or JSON Lines.")],
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    validation: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Set the threshold on these tickets.")
    ] = None,
    precision: Annotated[
        float, typer.Option(help="The share of routed tickets that must be right.")
    ] = 0.97,
    embeddings: Annotated[
        bool, typer.Option("--embeddings", help="Add sentence embeddings (a 90 MB download).")
    ] = False,
    portable: Annotated[
        bool, typer.Option("--portable", help="Write a model that all five languages can load.")
    ] = False,
    seed: Annotated[int, typer.Option(help="One seed always gives the same model.")] = 42,
    workers: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Use up to N processes. The model is the same."),
    ] = None,
    second_label: runs.SecondLabel = None,
    bootstrap: Annotated[
        int | None,
        typer.Option(metavar="N", min=2, max=100, help="Measure model uncertainty with N models."),
    ] = None,
    as_json: options.Json = False,
    log: runs.LogFile = None,
    no_log: runs.NoLog = False,
    *,
    reading: ReadOptions,
) -> None:
    """Train a router, and find the confidence below which it should ask a person."""
    if portable and bootstrap:
        raise UserError(
            "--bootstrap measures the default model, not a portable one.",
            "Leave out --bootstrap or --portable.",
        )
    run_log = runs.RunLog(out, file, log, no_log)
    tickets = _read_training_file(file, reading, None)
    given = None
    if validation is not None:
        given = _read_training_file(validation, reading, tickets.column_names)

    from ticket_router import model_file, training, uncertainty
    from ticket_router.fitting.parallel import get_default_worker_count

    model_file.check_destination(out)
    uncertainties = runs.measure_data_uncertainty(tickets, second_label)
    with show_steps() as progress:
        result = training.train(
            tickets.texts,
            tickets.labels,
            precision=precision,
            seed=seed,
            embeddings=embeddings,
            portable=portable,
            validation=None if given is None else (given.texts, given.labels),
            ids=tickets.ids,
            validation_ids=None if given is None else given.ids,
            columns=tickets.column_names,
            workers=workers or get_default_worker_count(),
            progress=progress,
        )
        if bootstrap:
            uncertainties["model_uncertainty"] = uncertainty.model_uncertainty(
                tickets.texts,
                tickets.labels,
                None if given is None else given.texts,
                models=bootstrap,
                seed=seed,
                embeddings=embeddings,
                progress=progress,
            ).disagreement
    model_file.save(result.router, out)

    report = result.report
    runs.print_notes(report.notes)
    stopwatch = Stopwatch()
    latency_ms = stopwatch.measure_mean_ms(
        len(result.router.route(tickets.texts[:LATENCY_SAMPLE_SIZE]))
    )
    run_log.append_run(
        "train",
        runs.describe_source(tickets),
        validation=None if given is None else runs.describe_source(given),
        settings=result.router.get_params()
        | asdict(reading)
        | {"portable": portable, "second_label": second_label, "bootstrap": bootstrap},
        results={"used_rows": report.used_rows, "validation": asdict(report.validation)},
        latency_ms=latency_ms,
        **uncertainties,
    )
    if as_json:
        console.print_json({"model": out, **vars(report), **uncertainties})
    else:
        print_lines(
            [
                *_format_report(report),
                *runs.format_uncertainty(uncertainties),
                format_field("model", str(out)),
            ]
        )


def _read_training_file(file: Path, reading: ReadOptions, preferred: ColumnNames | None) -> Tickets:
    tickets = runs.read_input(file, reading, preferred)
    if runs.is_test_split(file):
        raise UserError(
            f"{file} is the test split in manifest.json, and training on it would leak test data.",
            "Train on train.csv, with --validation validation.csv.",
        )
    return tickets


def _format_report(report: TrainingReport) -> Iterator[str]:
    validation, counts = report.validation, report.label_counts
    by_frequency = sorted(counts, key=lambda label: -counts[label])
    labels = ", ".join(truncate_text(f"{label} {counts[label]:,}") for label in by_frequency)
    if len(counts) > MAX_LABELS_SHOWN:
        row_range = f"{min(counts.values()):,} to {max(counts.values()):,}"
        labels = f"{len(counts):,}, with {row_range} rows each"
    skipped_count = report.rows - report.used_rows
    yield format_field("rows", f"{report.used_rows:,} used, {skipped_count:,} set aside")
    yield format_field("labels", labels)
    tickets = format_count(validation.rows, "distinct ticket")
    yield format_field("validation", f"{tickets} {METHOD_DESCRIPTIONS[validation.method]}")
    yield format_field("  accuracy", format_percent(validation.accuracy))
    if point := validation.chosen:
        precision, bound = format_percent(point.precision), format_percent(point.lower_bound)
        yield runs.format_coverage(point.coverage, indent="  ")
        yield format_field("  precision", f"{precision} of those right (lower bound {bound})")
    yield runs.format_threshold(report.threshold, report.target_precision)
    if report.off_topic_gate:
        yield format_field("off-topic gate", "on: everyday requests go to a person")
