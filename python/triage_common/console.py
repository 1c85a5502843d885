"""What both command lines share: consoles, JSON output and the handling of errors."""

import atexit
import dataclasses
import errno
import gc
import io
import json
import os
import signal
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, NoReturn, TextIO

import typer

from triage_common.errors import UserError
from triage_common.formatting import sanitize_line
from triage_common.options import enable_flag_syntax

BROKEN_PIPE_EXIT_CODE = 141
"""What a shell reports for a program that SIGPIPE ended."""

if TYPE_CHECKING:
    from rich.console import Console

    out: Console
    err: Console
else:

    def __getattr__(name: str) -> object:
        """Create `out` and `err` on first use, so that plain output does not import Rich."""
        if name not in ("out", "err"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return _get_console(is_stderr=name == "err")


@cache
def _get_console(*, is_stderr: bool) -> Console:
    from rich.console import Console

    # Markup and emoji codes are off, so a ticket that says "[red]" or ":smile:" prints as typed.
    # Style with rich.text.Text, and pass users' text through sanitize_line.
    return Console(markup=False, emoji=False, highlight=False, stderr=is_stderr)


def create_app(summary: str) -> typer.Typer:
    """Return a command group with the project's defaults."""
    return typer.Typer(
        help=summary, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )


def print_note(message: str) -> None:
    """Tell the user something that is not part of the result."""
    _print_message("note: ", "yellow", sanitize_line(message))


def _print_message(prefix: str, style: str, message: str) -> None:
    from rich.text import Text

    _get_console(is_stderr=True).print(Text.assemble((prefix, style), message), soft_wrap=True)


def print_json(result: Any) -> None:
    """Print plain data or dataclasses as JSON."""

    def encode_value(value: Any) -> Any:
        if dataclasses.is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return str(value)

    print(json.dumps(result, indent=2, default=encode_value, allow_nan=False))


def run_app(app: typer.Typer) -> None:
    """Run a command line.

    An expected failure, including an incomplete write to stdout, prints a message and exits with
    code 2. A closed pipe prints nothing and exits with BROKEN_PIPE_EXIT_CODE.
    """
    # Kept, because after a closed pipe Typer substitutes wrappers that hide a failed flush.
    streams = _configure_stream(sys.stdout), _configure_stream(sys.stderr)
    sys.stdout, sys.stderr = streams
    enable_flag_syntax()
    # SIGTERM gets the same clean-up as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Python's final collections traverse every imported module, which slows a quick command.
    atexit.register(gc.freeze)
    try:
        try:
            app()
        finally:
            sys.stdout.flush()  # At interpreter exit it would be too late to report a failure.
    except SystemExit as error:
        # Typer and Rich turn a closed pipe into exit code 1, which here means a finding.
        if isinstance(error.__context__, BrokenPipeError):
            _exit_discarding_output(BROKEN_PIPE_EXIT_CODE, streams)
        raise
    except BrokenPipeError:
        _exit_discarding_output(BROKEN_PIPE_EXIT_CODE, streams)
    except UserError as error:
        _exit_with_error(error.cause, error.next_step)
    except OSError as error:
        location = f": {error.filename}" if error.filename else ""
        next_step = "Check the path, its permissions and the disk."
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            next_step = "The output is incomplete. Free disk space, then run the command again."
        _exit_with_error(f"{error.strerror or error}{location}.", next_step)
    except MemoryError:
        _exit_with_error("There is not enough memory.", "Use a smaller file or a bigger machine.")


def _configure_stream(stream: TextIO) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    if isinstance(stream.buffer, io.RawIOBase):
        # With PYTHONUNBUFFERED, a short write silently drops the rest. BufferedWriter retries it.
        stream = open(stream.fileno(), "w", buffering=1, encoding="utf-8", closefd=False)  # noqa: SIM115
    stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    return stream


def _exit_with_error(cause: str, next_step: str) -> NoReturn:
    message = "\n".join(map(sanitize_line, f"{cause}\n{next_step}".split("\n")))
    with suppress(OSError):
        _print_message("error: ", "bold red", message)
    _exit_discarding_output(2, (sys.stdout, sys.stderr))


def _exit_discarding_output(exit_code: int, streams: Iterable[TextIO]) -> NoReturn:
    """Exit, discarding what cannot be flushed so that the interpreter does not report it."""
    for stream in streams:
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(exit_code)
