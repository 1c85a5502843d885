"""The `ticket-router` command line."""

import os

from triage_common.commands import CommandLine

COMMAND_LINE = CommandLine(
    "Audit and split support tickets, then train a router for them.",
    __name__,
    {
        "audit": "audit:audit",
        "split": "split:run_split",
        "evaluate": "evaluate:evaluate",
        "train": "train:train",
        "test": "test:score_model",
        "route": "route:run_route",
        "drift": "drift:drift",
    },
)


def main() -> None:
    """Run the command in sys.argv."""
    # By default OpenBLAS's idle threads spin for 2**26 cycles after NumPy or SciPy is imported and
    # after each call, on the cores that training's processes need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    COMMAND_LINE.run()
