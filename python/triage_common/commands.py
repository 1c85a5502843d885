"""A command line whose commands are imported only when they are needed."""

import gc
import pkgutil
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated

import typer

from triage_common import console

GC_THRESHOLD = 500_000
"""Net allocations between collections. Imports and tables allocate much, and make few cycles."""


@dataclass(frozen=True)
class CommandLine:
    """A group of commands.

    Args:
        summary: The first line of the help.
        package: Holds the commands' modules.
        commands: For each command, MODULE:NAME of its function or its own Typer group.
    """

    summary: str
    package: str
    commands: Mapping[str, str]

    def create_app(self, names: Iterable[str] = ()) -> typer.Typer:
        """Return the group with the commands in `names`, or with all of them."""
        app = console.create_app(self.summary)
        app.callback()(_accept_global_options)
        for name in names or self.commands:
            command = pkgutil.resolve_name(f"{self.package}.{self.commands[name]}")
            if isinstance(command, typer.Typer):
                app.add_typer(command, name=name)
            else:
                app.command(name)(command)
        return app

    def run(self) -> None:
        """Run the command in sys.argv, importing no other command's module."""
        gc.set_threshold(GC_THRESHOLD)
        console.run_app(self.create_app(self.commands.keys() & sys.argv[1:2]))


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print(f"Triage Lab {version('triagelab')}")
        raise typer.Exit


def _accept_global_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass
