"""Both runtimes isolate jobs alike, and the machine's failures are never the program's."""

import errno
import shutil
import tempfile
from dataclasses import replace

import pytest

from execution_helpers import create_course_program, create_submission
from triagelab.execution import result_cache
from triagelab.execution.local_session import LocalSession
from triagelab.execution.model import MEGABYTE, Job, Limits, Outcome
from triagelab.execution.runner import Batch, Runner

WRITE_FILES = """
import os, tempfile
for directory in (".", "..", os.path.dirname(__file__), tempfile.gettempdir()):
    with open(directory + "/debug.log", "a") as log:
        print(log.tell(), log.write("x" * 2**21))
print(sorted(os.listdir()), open("input.csv").read())
open("input.csv", "w").close()
os.mkdir("locked"), open("locked/file", "w").close(), os.chmod("locked", 0o500)
"""


def test_a_job_can_write_files_and_the_next_job_sees_none(runtime):
    jobs = [Job([], {"input.csv": b"%d" % index}) for index in range(2)]
    run = Runner(runtime, use_cache=False).run(create_submission(WRITE_FILES), jobs)
    assert [(outcome.exit_code, outcome.stdout) for outcome in run.outcomes] == [
        (0, f"0 {2**21}\n" * 4 + f"['debug.log', 'input.csv'] {index}\n") for index in range(2)
    ]


def test_arguments_files_and_output_are_passed_byte_for_byte(runtime):
    arguments = ["$(id)", "'; echo \"", "*", "a\nb", "{dir}", "", "\\", "بل"]
    files = {"empty": b"", "a b": bytes(range(256)) * 1000, "é": b"\n"}
    source = """
import sys
print(ascii(sys.argv[1:]), file=sys.stderr, end="")
for name in ("empty", "a b", "é"):
    sys.stdout.buffer.write(open(name, "rb").read())
"""
    run = Runner(runtime, use_cache=False).run(create_submission(source), [Job(arguments, files)])
    assert run.outcomes[0].stderr == ascii(arguments)
    assert run.outcomes[0].stdout.encode(errors="surrogateescape") == b"".join(files.values())


@pytest.mark.parametrize("full_from_job", [0, 1])
def test_a_nearly_full_disk_is_unavailable_and_nothing_is_cached(
    empty_cache, monkeypatch, full_from_job
):
    usage, jobs = shutil.disk_usage("."), [Job(["a"]), Job(["b"])]
    program = create_submission("print(1)")

    def fill_disk(*_):
        monkeypatch.setattr(shutil, "disk_usage", lambda path: usage._replace(free=4096))

    if full_from_job == 0:
        fill_disk()
    (run,) = Runner("local").run_batches([Batch(program, jobs, on_outcome=fill_disk)])
    assert (run.outcomes, run.build_error) == ([None, None], None)
    assert f"{tempfile.gettempdir()} has only 0 MB free" in run.unavailable.cause
    assert not (empty_cache / "results").exists()


def test_a_crash_under_an_exhausted_quota_is_unavailable(monkeypatch):
    create_file = tempfile.TemporaryFile

    def fail_to_write(content):
        raise OSError(errno.EDQUOT, "Disk quota exceeded")

    def create_full_file():
        file = create_file()
        file.write = fail_to_write
        return file

    monkeypatch.setattr(tempfile, "TemporaryFile", create_full_file)
    run = Runner("local", use_cache=False).run(create_submission("exit(120)"), [Job()])
    assert "Disk quota exceeded" in run.unavailable.cause


def test_only_exit_codes_0_and_2_are_cached(empty_cache):
    program = create_submission("import sys; sys.exit(int(sys.argv[1]))")
    jobs = [Job([code]) for code in ("0", "2", "1", "120")]
    Runner("local").run(program, jobs)
    outcomes = Runner("local").run(program, jobs).outcomes
    assert [outcome.cached for outcome in outcomes] == [True, True, False, False]


@pytest.mark.parametrize("new_statement", ["print('new')", "print('new'); exit(1)"])
def test_refreshing_replaces_a_cached_outcome(empty_cache, tmp_path, new_statement):
    (script := tmp_path / "script").write_text("print('old')")
    program = create_submission(f"exec(open({str(script)!r}).read())")
    Runner("local").run(program, [Job()])
    script.write_text(new_statement)
    runners = [Runner("local"), Runner("local", refresh_cache=True), Runner("local")]
    outputs = [runner.run(program, [Job()]).outcomes[0].stdout for runner in runners]
    assert outputs == ["old\n", "new\n", "new\n"]


def test_a_cache_entry_keeps_the_latest_outcomes_within_its_limit(empty_cache, monkeypatch):
    monkeypatch.setattr(result_cache, "MAX_ENTRY_BYTES", 250)
    cache = result_cache.ResultCache(create_submission(""), "toolchain", Limits())
    cache.save("1.0", {name: Outcome("\udcff" * 100, "", 0) for name in "abc"})
    assert cache.load() == ("1.0", dict.fromkeys("bc", Outcome("\udcff" * 100, "", 0, cached=True)))


@pytest.mark.parametrize(
    ("create_program", "is_cached"), [(create_course_program, True), (create_submission, False)]
)
def test_only_the_courses_builds_are_cached(runtime, empty_cache, create_program, is_cached):
    build = ["python", "-c", "import os; open('id', 'w').write(os.urandom(8).hex())"]
    program = replace(
        create_program("import sys; print(open(sys.path[0] + '/id').read())"), build=build
    )
    first, second = (
        Runner(runtime, use_cache=False).run(program, [Job()]).outcomes[0] for _ in range(2)
    )
    assert first.exit_code == 0
    assert (first.stdout == second.stdout) == is_cached


@pytest.mark.parametrize(("cpu_seconds", "expected"), [(2, (8, 45)), (120, (480, 1815))])
def test_time_limits_grow_with_the_input_in_proportion_to_the_exercises(cpu_seconds, expected):
    limits = Limits(cpu_seconds).scale_for([Job(files={"input.csv": bytes(3 * MEGABYTE)})])
    assert (limits.cpu_seconds, limits.wall_seconds) == expected


def test_submissions_share_a_session_with_no_other_program(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    source = "import os; print(os.path.dirname(os.getcwd()))"
    programs = [
        create(source) for create in (create_course_program, create_submission) for _ in "ab"
    ]
    roots = [run.outcomes[0].stdout for run in Runner("local", False).run_all(programs, [Job()])]
    assert roots[0] == roots[1]
    assert len(set(roots)) == 3


def test_a_dead_session_is_replaced(monkeypatch):
    runner, program = Runner("local", use_cache=False), create_submission("print(__file__)")
    with runner.reuse_sessions():
        first, second = (runner.run(program, [Job()]).outcomes[0].stdout for _ in range(2))
        monkeypatch.setattr(LocalSession, "is_alive", lambda self: False)
        assert first == second != runner.run(program, [Job()]).outcomes[0].stdout


def test_priority_jobs_run_first_and_cancelling_abandons_the_rest():
    jobs, completed = [Job([name]) for name in "abcd"], []
    runner = Runner("local", use_cache=False, is_cancelled=lambda: len(completed) == 3)
    batch = Batch(
        create_submission(""), jobs, None, jobs[:1:-1], lambda job, _: completed.append(job)
    )
    (run,) = runner.run_batches([batch])
    assert [job.args[0] for job in completed] == ["d", "c", "a"]
    assert [outcome is not None for outcome in run.outcomes] == [True, False, True, True]
