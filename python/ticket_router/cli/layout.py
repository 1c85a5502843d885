"""Format results as plain text."""

from collections.abc import Iterable, Iterator, Sequence

from triage_common.formatting import sanitize_line, truncate_text

NAME_WIDTH = 19


def format_percent(share: float | None) -> str:
    """Return `share` as a percentage, or a hyphen for None."""
    return "-" if share is None else f"{share:.1%}"


def format_interval(interval: tuple[float, float] | None) -> str:
    """Return `interval` as two percentages, or a hyphen for None."""
    return " to ".join(map(format_percent, interval)) if interval else "-"


def format_field(name: str, value: str) -> str:
    """Return a line with `value` in an aligned column after `name`."""
    return f"{name:<{NAME_WIDTH}}{value}"


def format_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], max_rows: int = 100
) -> Iterator[str]:
    """Yield a blank line and the first `max_rows` rows. Later columns are aligned right."""
    from rich.cells import cell_len

    table = [
        [sanitize_line(truncate_text(cell)) for cell in row] for row in (header, *rows[:max_rows])
    ]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    yield ""
    for name, *figures in table:
        cells = (cell.rjust(width) for cell, width in zip(figures, widths[1:], strict=True))
        yield "  ".join([name + " " * (widths[0] - cell_len(name)), *cells]).rstrip()
    if len(rows) > max_rows:
        yield f"... and {len(rows) - max_rows:,} more, which --json lists."


def print_lines(lines: Iterable[str]) -> None:
    """Print `lines` without their control characters."""
    print(*map(sanitize_line, lines), sep="\n")
