"""Run the checks and count their findings."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import ticket_audit
from ticket_router.auditing.labels import measure_balance
from ticket_router.auditing.redaction import mask_issues, mask_labels
from ticket_router.auditing.results import Audit, Balance, DeepCheckResults
from ticket_router.errors import ColumnError, MissingHeaderError, UserError
from ticket_router.reading import ColumnNames, ReadOptions, Tickets, read_tickets
from triage_common.formatting import format_count
from triage_common.options import format_option
from triage_common.progress import Progress, ignore_progress

MIN_IMBALANCE_RATIO = 10


@dataclass(frozen=True)
class AuditOptions:
    """The settings of an audit.

    Args:
        labels: The allowed labels. None allows every label in the file.
        against: Another file, or its tickets, in which to look for copies of the rows.
        second_label: The name of a column to compare with the label column.
        similarity: The Jaccard similarity, from 0.5 to 1, at which texts are near-duplicates.
        quick: Run only the row and label checks.
    """

    labels: Sequence[str] | None = None
    against: Tickets | Path | str | None = None
    second_label: str | None = None
    similarity: float = 0.8
    quick: bool = False


DEFAULT_OPTIONS = AuditOptions()
DEFAULT_READ_OPTIONS = ReadOptions()


def audit_tickets(
    source: Tickets | Path | str,
    options: AuditOptions = DEFAULT_OPTIONS,
    progress: Progress = ignore_progress,
    *,
    workers: int = 1,
) -> Audit:
    """Check a file of tickets, without modifying it.

    Args:
        source: The tickets, or a path to read with the default options.
        options: Selects and configures the checks.
        progress: Called with the name of each step as it starts.
        workers: The most processes to use, on Linux. It does not affect the result. Above 1
            the calling process is forked, so no other thread may be at work.

    Raises:
        UserError: If a file cannot be read or `options` is invalid.
    """
    quick_option = format_option("quick", True)
    if options.quick and (options.against is not None or options.second_label):
        comparison = format_option("second_label" if options.against is None else "against")
        raise UserError(
            f"{quick_option} skips the comparison that {comparison} requests.",
            f"Remove {quick_option}.",
        )
    tickets = source if isinstance(source, Tickets) else read_tickets(source)
    # Imports NumPy, so only after the reader has enforced its limits in the least memory.
    from ticket_router.auditing.rows import check_rows

    notes = [*tickets.notes, *_explain_port_differences(tickets)]
    not_checked = []
    if options.labels:
        allowed_labels = _validate_labels(options.labels)
    else:
        allowed_labels = sorted(set(map(ticket_audit.trim, set(tickets.labels))) - {""})
        not_checked.append(
            f"Labels were not checked against a list. Give one with {format_option('labels')}."
        )
    report = mask_issues(check_rows(tickets, allowed_labels), tickets.column_names.id)
    balance = measure_balance(tickets.labels, allowed_labels)

    deeper = None
    if options.quick:
        not_checked.append(f"The deeper checks were skipped, because of {quick_option}.")
    else:
        from ticket_router.auditing.deep_checks import DeepChecks  # Imports SciPy.

        other = options.against
        if isinstance(other, Path | str):
            other = read_comparison_file(other, tickets)
        if other is not None:
            notes += (f"{other.source.name}: {note}" for note in other.notes)
        second_label_index = _find_second_label(tickets, options.second_label)
        checks = DeepChecks(tickets, options.similarity, workers, progress)
        deeper = checks.run_all(other, second_label_index)
        if requirement := checks.get_unmet_model_requirement():
            not_checked.append(f"Wrong labels and leaks were not checked: they need {requirement}.")

    audit = Audit(
        source=tickets.source.name,
        sha256=tickets.sha256,
        lines=[],
        report=report,
        balance=balance,
        deeper=deeper,
        findings=_count_findings(report, balance, deeper),
        not_checked=not_checked,
        notes=notes,
    )
    audit = mask_labels(audit)
    return replace(audit, lines=ticket_audit.report_lines(audit.report))


def read_comparison_file(
    path: Path | str, tickets: Tickets, options: ReadOptions = DEFAULT_READ_OPTIONS
) -> Tickets:
    """Read the file that `tickets` is compared with. It needs no labels.

    Args:
        path: The other file. Its text is in the columns that `tickets` uses if it has them, and
            otherwise in the columns that the reader detects.
        tickets: The audited tickets.
        options: How `tickets` was read.
    """
    defaults = ReadOptions(encoding=options.encoding)
    with suppress(ColumnError):
        preferred = ColumnNames(tickets.column_names.text)
        return read_tickets(path, defaults, need_labels=False, preferred=preferred)
    try:
        return read_tickets(path, defaults, need_labels=False)
    except MissingHeaderError:
        if not options.no_header:
            raise
        return read_tickets(path, options, need_labels=False)


def _validate_labels(labels: Sequence[str]) -> list[str]:
    try:
        return ticket_audit.allowed_labels(labels)
    except ticket_audit.AuditError as error:
        raise UserError(
            f"{format_option('labels')} is invalid ({error}).", "Correct the list of labels."
        ) from None


def _explain_port_differences(tickets: Tickets) -> Iterator[str]:
    skipped_row_count = tickets.empty_row_count + tickets.repeated_header_count
    if skipped_row_count and tickets.in_ports_format:
        yield (
            f"The five ports print rows={len(tickets) + skipped_row_count} for this file, not "
            f"rows={len(tickets)}. They count {format_count(skipped_row_count, 'more row')} as "
            'invalid: a row of empty cells such as ",,", or a repeat of the header.'
        )


def _find_second_label(tickets: Tickets, name: str | None) -> int | None:
    if name is None:
        return None
    index = tickets.get_column_index(name)
    if role := tickets.columns.roles.get(index):
        raise UserError(
            f'The column "{name}" is already the {role} column.',
            f"Give {format_option('second_label')} another column.",
        )
    return index


def _count_findings(
    report: ticket_audit.Report, balance: Balance, deeper: DeepCheckResults | None
) -> dict[str, int]:
    counts = {
        "no_rows": int(not report.rows),
        "issues": len(report.issues),
        "duplicate_texts": report.duplicate_texts,
        "spelling_variants": len(balance.spellings) + len(balance.lookalikes),
        "rare_labels": len(balance.rare),
        "imbalance": int(balance.imbalance >= MIN_IMBALANCE_RATIO),
    }
    if deeper:
        counts |= {
            "near_duplicate_clusters": len(deeper.clusters),
            "label_conflicts": sum(len(cluster.labels) > 1 for cluster in deeper.clusters),
            "overlapping_rows": len(deeper.overlap.tickets) if deeper.overlap else 0,
            "likely_wrong_labels": len(deeper.doubts),
            "leaking_columns": len(deeper.leaks),
            "weak_agreement": sum(result.weak for result in deeper.agreements.values()),
            "personal_data": len(deeper.personal_data),
            "outliers": sum(len(column.outliers) for column in deeper.columns),
        }
    return {kind: count for kind, count in counts.items() if count}
