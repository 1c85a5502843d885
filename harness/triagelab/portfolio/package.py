"""Measure a file of tickets, and write the portfolio."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from jinja2 import Environment, PackageLoader

import ticket_audit
from ticket_router.auditing import AuditOptions, audit_tickets
from ticket_router.near_duplicates.components import cache_components
from ticket_router.reading import ReadOptions, read_tickets
from ticket_router.splitting import SplitOptions
from ticket_router.threshold import interval
from triage_common.errors import UserError
from triage_common.files import create_directory_atomic, write_files
from triage_common.formatting import format_count, truncate_text
from triage_common.progress import Progress, ignore_progress
from triage_common.templates import create_environment
from triagelab.course import Course
from triagelab.course.ports import Implementation, Port
from triagelab.portfolio.fields import describe_fields
from triagelab.portfolio.program import collect_program_files
from triagelab.portfolio.quality import list_checks, select_safe_labels
from triagelab.portfolio.splits import plan_splits

SYNTHETIC = "tickets-synthetic.csv"
DOCUMENTS = (
    "README.md",
    "data-dictionary.md",
    "quality-report.md",
    "split-plan.md",
    "limitations.md",
)
PROMPT = "**TODO:**"


@dataclass(frozen=True)
class DataSource:
    """The tickets to report on. With no `file`, they are the course's synthetic ones.

    `read_arguments` is `reading` as the documents' commands spell it.
    """

    file: Path | None = None
    labels: Sequence[str] | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)
    splitting: SplitOptions = field(default_factory=SplitOptions)
    read_arguments: Sequence[str] = ()


@dataclass(frozen=True)
class Portfolio:
    """How many prompts each document leaves to answer, and notes for the terminal only."""

    prompt_counts: dict[str, int]
    notes: Sequence[str]


def write_portfolio(
    course: Course,
    data: DataSource,
    port: Port,
    submission: Implementation | None,
    out: Path,
    progress: Progress = ignore_progress,
) -> Portfolio:
    """Write the documents and the program into `out`, which must be new or empty.

    Args:
        course: Has the synthetic tickets.
        data: The tickets to report on.
        port: The audit in the learner's language.
        submission: The learner's own program, or None for a starter.
        out: The output directory.
        progress: Called as each step begins.
    """
    synthetic = course.lessons / "data" / "tickets.csv"
    notes: list[str] = []
    with create_directory_atomic(out) as staging_path:
        files = {
            f"audit/{name}": body for name, body in collect_program_files(port, submission).items()
        }
        files[SYNTHETIC] = synthetic.read_bytes()
        report = ticket_audit.audit(
            ticket_audit.read_csv(str(synthetic)), ticket_audit.DEFAULT_LABELS
        )
        facts = _measure_data(data, synthetic, notes, progress) | {
            "port": port,
            "is_starter": submission is None,
            "source_name": submission.entry if submission else port.source.name,
            "first_lines": ticket_audit.report_lines(report)[:5],
        }
        templates = _create_templates()
        files |= {name: templates.get_template(name).render(facts).encode() for name in DOCUMENTS}
        write_files(staging_path, files)
    return Portfolio({name: files[name].count(PROMPT.encode()) for name in DOCUMENTS}, notes)


@cache_components()  # The audit and each split cluster the same texts.
def _measure_data(
    data: DataSource, synthetic: Path, notes: list[str], progress: Progress
) -> dict[str, object]:
    progress("Reading the tickets")
    tickets = read_tickets(data.file or synthetic, data.reading)
    notes += tickets.notes
    if not len(tickets):
        raise UserError(f"{tickets.source} has no tickets.", "Add rows below its header.")
    allowed = data.labels or (() if data.file else ticket_audit.DEFAULT_LABELS)
    audit = audit_tickets(tickets, AuditOptions(allowed), progress)
    assert audit.deeper
    fields = describe_fields(tickets, audit.deeper)
    progress("Planning the splits")
    name = data.file.name if data.file else SYNTHETIC
    plans = list(plan_splits(tickets, fields, data.splitting))
    notes += [plan.problem for plan in plans if plan.problem]
    return {
        "data": data,
        "name": name,
        "file_arguments": [f"./{name}" if name.startswith("-") else name, *data.read_arguments],
        "sha256": tickets.sha256,
        "rows": len(tickets),
        "valid_rows": sum(audit.report.label_counts.values()),
        "allowed": allowed,
        "labels": select_safe_labels(audit, allowed),
        "label_sizes": list(audit.balance.counts.values()),
        "rare_labels": len(audit.balance.rare),
        "majority_share": audit.balance.majority_share,
        "leaks": audit.deeper.leaks,
        "agreements": audit.deeper.agreements,
        "not_checked": audit.not_checked,
        "fields": fields,
        "checks": list(list_checks(audit, audit.deeper, bool(allowed))),
        "plans": plans,
    }


def _create_templates() -> Environment:
    templates = create_environment(
        PackageLoader(__package__), autoescape=False, keep_trailing_newline=True
    )
    templates.globals.update(TODO=PROMPT, synthetic=SYNTHETIC, interval=interval)
    templates.filters.update(
        code=_format_code_span,
        command=lambda words: ticket_audit.printable(shlex.join(words)),
        counted=format_count,
        n="{:,}".format,
        percent="{:.1%}".format,
    )
    return templates


def _format_code_span(text: str) -> str:
    """Return a user's word as a code span, which can end neither itself nor a table's cell."""
    inert = ticket_audit.printable(truncate_text(text)).replace("`", "'").replace("|", "\u00a6")
    return f"`{inert}`"
