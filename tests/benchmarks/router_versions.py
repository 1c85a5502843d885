"""Time one `ticket-router` command in this checkout and in an earlier release."""

from dataclasses import dataclass
from pathlib import Path

from measure import BIN, time_command


@dataclass(frozen=True)
class RouterVersions:
    """`released` is a checkout of an earlier release with its .venv, or None."""

    released: Path | None

    def time_command(self, arguments, directory, *, include_released=True, **options):
        """Return this checkout's Timing, and a description that includes the release's.

        "{version}" in an argument is replaced, so that each version has its own outputs.
        """
        bin_directories = {"current": BIN}
        if self.released and include_released:
            bin_directories["released"] = self.released / ".venv/bin"
        current, *released = (
            time_command(
                [path / "ticket-router", *(str(a).replace("{version}", name) for a in arguments)],
                cwd=directory,
                **options,
            )
            for name, path in bin_directories.items()
        )
        return current, "; released ".join(map(str, [current, *released]))
