"""Report the steps of a long operation on stderr."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from triage_common.formatting import sanitize_line

Progress = Callable[[str], None]
"""Library functions take one of these, and call it with the name of each step as it begins."""

_LOG_DELAY_SECONDS = 2


def ignore_progress(step: str) -> None:
    """Show nothing. This is the library's default."""


@contextmanager
def show_steps() -> Iterator[Progress]:
    """Yield a Progress: a spinner on a terminal; in a log, a line for each step after a delay."""
    # Imported late: the library imports this module for `Progress`, and needs no Typer or Rich.
    from rich.text import Text

    from triage_common.console import err

    start = time.monotonic()
    with err.status("") if err.is_terminal else nullcontext() as spinner:

        def report_step(step: str) -> None:
            line = Text(f"{sanitize_line(step)}...")
            if spinner:
                spinner.update(line)
            elif time.monotonic() - start > _LOG_DELAY_SECONDS:
                err.print(line, soft_wrap=True)

        yield report_step
