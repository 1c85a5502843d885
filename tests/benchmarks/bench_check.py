"""`check` beside glotter2 and a released copy, the watch loop's latency, and `fuzz`."""

import io
import json
import os
import queue
import shlex
import statistics
import subprocess
import tarfile
import tempfile
import threading
import time
from pathlib import Path

from measure import BIN, ROOT, create_parser, install_peer, print_ratio, time_command
from triagelab.checking.expected import load_expected
from triagelab.course import Course
from triagelab.course.cases import load_cases
from triagelab.course.exercises import load_exercise
from triagelab.course.ports import load_ports
from triagelab.execution.engine import get_mirrored_name
from triagelab.execution.model import fill_placeholders

AUDIT = load_exercise(Course(ROOT), "audit")
RUNTIMES = ("docker", "local")
OUTPUT_TIMEOUT_SECONDS = 600

# Written out, because glotter2's generator cannot quote a line break. That only saves it time.
GLOTTER_TESTS = """
import pytest
from glotter import project_fixture, project_test

@project_fixture("audit")
def audit(request):
    try:
        request.param.build()
        yield request.param
    finally:
        request.param.cleanup()

@project_test("audit")
@pytest.mark.parametrize(("params", "expected"), CASES, ids=range(len(CASES)))
def test_audit(params, expected, audit):
    assert audit.run(params=params) == expected
"""


def write_yaml(path, value):
    path.write_text(json.dumps(value))


def write_language(directory, port, cases):
    """glotter2 copies one file into a container, so that file is a tar of the port and inputs."""
    program, toolchain = port.load_solution().build_program(), port.language.manifest.toolchain
    home = f'$(dirname "$(readlink -f "$(command -v {toolchain.programs[0]})")")'
    placeholders = {name: f"$(echo {home}/{path})" for name, path in toolchain.paths.items()}
    placeholders |= {"dir": "/src", "cache": "/src/cache"}
    env = ["env", "LC_ALL=C.UTF-8", *(f"{name}={value}" for name, value in toolchain.env.items())]
    files = {
        **program.files,
        "build.sh": " ".join(fill_placeholders([*env, *program.build], placeholders)).encode(),
    }
    files |= {f"{index}.csv": case.job.files["input.csv"] for index, case in enumerate(cases)}
    directory.mkdir(parents=True)
    with tarfile.open(directory / "audit.tar", "w") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    image, _, tag = get_mirrored_name(toolchain.image).rpartition(":")
    build = "sh -c 'tar xf audit.tar && sh build.sh'"
    command = shlex.join([*env, *fill_placeholders(program.run, placeholders)])
    write_yaml(
        directory / "testinfo.yml",
        {
            "folder": {"extension": ".tar", "naming": "underscore"},
            "container": {"image": image, "tag": tag, "build": build, "cmd": command},
        },
    )


def write_glotter_project(root, ports, cases):
    expected = load_expected(AUDIT, cases)
    params = [
        (
            shlex.join(f"{index}.csv" if word == "input.csv" else word for word in case.job.args),
            expected[case.id].text,
        )
        for index, case in enumerate(cases)
    ]
    (root / "test").mkdir()
    (root / "test/test_audit.py").write_text(f"CASES = {params!a}{GLOTTER_TESTS}")
    project = {"words": ["audit"], "requires_parameters": True}
    settings = {"source_root": "archive"}
    write_yaml(root / ".glotter.yml", {"settings": settings, "projects": {"audit": project}})
    for port in ports:
        write_language(root / "archive" / port.language.name[0] / port.language.name, port, cases)


def get_command(root, name, runtime, *options):
    """Return a triagelab command of the checkout at `root`."""
    directory = BIN if root == ROOT else root / ".venv/bin"
    return [directory / "triagelab", name, "--course", root, "--runtime", runtime, *options]


def time_glotter(repeat):
    """Time the audit on both sides, with the same ports, commands, cases and images."""
    ports, cases = load_ports(AUDIT), load_cases(AUDIT)
    run_count = len(ports) * len(cases)
    command = get_command(ROOT, "check", "docker", "--exercise", "audit")
    time_command(command)  # Pulls the images and builds the workers.
    glotter = install_peer("glotter2", "glotter2") / "glotter"
    with tempfile.TemporaryDirectory() as directory:
        write_glotter_project(Path(directory), ports, cases)
        theirs = time_command([glotter, "test", "--parallel"], repeat=repeat, cwd=directory)
    if f" {run_count} passed" not in theirs.stdout:
        raise SystemExit(f"glotter2 did not pass {run_count} tests:\n{theirs.stdout[-500:]}")
    ours = time_command([*command, "--no-cache"], repeat=repeat)
    print_ratio(f"check, {run_count} runs", ours.seconds, "glotter2", theirs.seconds, 4)


def time_full_check(roots, repeat):
    for runtime in RUNTIMES:
        seconds = {}
        for name, root in roots.items():
            command = get_command(root, "check", runtime)
            time_command(command)
            seconds[name] = time_command([*command, "--no-cache"], repeat=repeat).seconds
            cached = time_command(command, repeat=repeat)
            print(f"{name}, {runtime}, every program: {seconds[name]:.2f} s; unchanged: {cached}")
        if "released" in seconds:
            work = f"check in {runtime}, every program"
            print_ratio(work, seconds["current"], "the released five", seconds["released"], 1 / 2.5)


def measure_watch_latency(command, path, source, repeat):
    """Return the median time from saving a wrong program at `path` to its failure's heading."""
    lines = queue.SimpleQueue()

    def read_lines():
        for line in process.stdout:
            lines.put(line)

    def wait_for_line(text):
        while text not in lines.get(timeout=OUTPUT_TIMEOUT_SECONDS):
            pass

    def save(version):
        path.write_text(source.replace("rows=", f"rows{version}="), encoding="utf-8")

    save(0)
    latencies = []
    env = {**os.environ, "PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", env=env
    ) as process:
        reader = threading.Thread(target=read_lines)
        reader.start()
        try:
            for _ in range(repeat):
                wait_for_line("Watching for changes")
                time.sleep(0.5)
                start_time = time.perf_counter()
                save(time.time_ns())  # A new source, so that nothing is cached.
                wait_for_line(": wrong answer")
                latencies.append(time.perf_counter() - start_time)
        finally:
            process.terminate()
            reader.join()
    return statistics.median(latencies)


def time_watch(roots, repeat):
    for runtime in RUNTIMES:
        for port in load_ports(AUDIT):
            for name, root in roots.items():
                source = root / port.source.relative_to(ROOT)
                with tempfile.TemporaryDirectory() as directory:
                    path = Path(directory, source.name)
                    command = get_command(root, "check", runtime, "--watch", "--port", path)
                    seconds = measure_watch_latency(
                        command, path, source.read_text("utf-8"), repeat
                    )
                target = " (target 1.5 s)" * (root == ROOT)
                print(f"{name}, watch, {port.title} in {runtime}: {seconds:.2f} s{target}")


def time_fuzz(roots):
    for name, root in roots.items():
        command = get_command(root, "fuzz", "docker", "--seconds", "20", "--json")
        report = json.loads(time_command(command).stdout)
        target = " (target 1,000 in 20 s)" * (root == ROOT)
        print(f"{name}, fuzz in docker: {report['files']:,} files in {report['seconds']} s{target}")


def main():
    parser = create_parser(__doc__)
    parts = ["glotter", "check", "watch", "fuzz"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    roots = {"current": ROOT} | ({"released": options.released} if options.released else {})
    if "glotter" in options.only:
        time_glotter(options.repeat)
    if "check" in options.only:
        time_full_check(roots, options.repeat)
    if "watch" in options.only:
        time_watch(roots, options.repeat)
    if "fuzz" in options.only:
        time_fuzz(roots)


if __name__ == "__main__":
    main()
