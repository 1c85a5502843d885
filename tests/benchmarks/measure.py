"""What the benchmarks share: their arguments, peers' environments, port builds and timing."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from triagelab.execution.model import fill_placeholders
from triagelab.execution.runner import Runner, Runtime

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    stdout: str

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def create_parser(description):
    """Return a parser that already takes --data, --repeat and --released."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="holds banking77/ and clinc150/")
    parser.add_argument("--repeat", type=int, default=3, help="runs behind each median")
    parser.add_argument(
        "--released",
        type=lambda path: Path(path).resolve(),
        default=os.environ.get("TRIAGELAB_RELEASED"),
        help="a checkout of an earlier release, with its .venv; default: $TRIAGELAB_RELEASED",
    )
    return parser


def install_peer(name, *requirements):
    """Install a peer in an environment of its own, once, and return its bin directory."""
    environment = user_cache_path("triagelab-benchmarks") / name
    stamp = environment / "requirements.txt"
    if not stamp.exists() or stamp.read_text() != "\n".join(requirements):
        subprocess.run([sys.executable, "-m", "venv", "--clear", environment], check=True)
        subprocess.run([environment / "bin/pip", "install", "--quiet", *requirements], check=True)
        stamp.write_text("\n".join(requirements))
    return environment / "bin"


def time_command(command, *, repeat=1, before=None, cwd=None, env=None, exit_code=0):
    """Run a command and return the median wall time and the highest peak memory."""
    runs = []
    for _ in range(repeat):
        if before:
            before()
        runs.append(_run_once(command, cwd, {**os.environ, **(env or {})}, exit_code))
    seconds = statistics.median(run.seconds for run in runs)
    return Timing(seconds, max(run.megabytes for run in runs), runs[-1].stdout)


def build_port(port, directory):
    """Build `port` in `directory` as the local runtime does; return its command and environment."""
    program = port.load_solution().build_program()
    executor = Runner(Runtime.LOCAL).prepare(program.toolchain)
    cache_directory = directory / "cache"
    cache_directory.mkdir(parents=True)
    placeholders = {**executor.paths, "dir": str(directory), "cache": str(cache_directory)}
    for name, content in program.files.items():
        (directory / name).write_bytes(content)
    time_command(fill_placeholders(program.build, placeholders), cwd=directory, env=executor.env)
    return fill_placeholders(program.run, placeholders), executor.env


def print_ratio(work, ours, peer_name, theirs, target):
    """Print how many times faster we were than a peer, from two times in seconds."""
    speedup = theirs / ours
    verdict = "met" if speedup >= target else "MISSED"
    print(
        f"{work}: {ours:.2f} s, {peer_name} {theirs:.2f} s, "
        f"{speedup:.1f}x (target {target:g}x, {verdict})",
        flush=True,
    )


# A child's peak memory starts at its parent's, so a small process in between does the waiting.
_WATCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
seconds = time.perf_counter() - start
with open(sys.argv[1], "w") as file:
    print(seconds, usage.ru_maxrss, os.waitstatus_to_exitcode(status), file=file)
"""


def _run_once(command, cwd, env, exit_code):
    with tempfile.NamedTemporaryFile("r") as figures:
        watched = [sys.executable, "-S", "-c", _WATCHER, figures.name, *map(str, command)]
        process = subprocess.run(watched, cwd=cwd, env=env, capture_output=True, check=False)
        stdout, stderr = (
            data.decode(errors="replace") for data in (process.stdout, process.stderr)
        )
        fields = figures.read().split()
    if not fields or int(fields[2]) != exit_code:
        sys.exit(f"{command} did not exit with {exit_code}:\n{stdout[-3000:]}\n{stderr[-3000:]}")
    return Timing(
        float(fields[0]), int(fields[1]) / (1e6 if sys.platform == "darwin" else 1e3), stdout
    )
