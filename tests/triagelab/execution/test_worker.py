"""A worker gives the outcomes of separate processes, even if every outcome is accepted."""

import pkgutil
import re
from dataclasses import replace

import pytest

from execution_helpers import create_course_program, create_submission
from small_course import PORTS
from triagelab.execution.model import Job, Limit, Limits
from triagelab.execution.runner import Batch, Runner

# Each program plants the fault that its first argument names, and then prints what it can observe.
SOURCES = {
    "python": r"""
import atexit, builtins, os, sys
match sys.argv[1]:
    case "global": builtins.leak = os.environ["LEAK"] = "leak"
    case "exit":
        try: os._exit(3)
        finally: print("finally")
    case "exit code": atexit.register(os._exit, 2)
    case "encoding": sys.stdout.reconfigure(encoding="latin-1")
    case "unflushed": out = open(1, "w", closefd=False); out.write("late")
    case "late output": __import__("threading").Timer(0.05, print, ["late"]).start()
    case "working directory": open("debug.log", "w").close()
    case "crash": raise KeyError
    case "loop":
        while True: pass
state = getattr(builtins, "leak", None), os.environ.get("LEAK"), sorted(os.listdir())
print("\xe9", state, sys.argv[3:], open("input.csv", "rb").read())
""",
    "javascript": r"""
const fs = require("node:fs");
switch (process.argv[2]) {
  case "global": leak = 1; break;
  case "prototype": Object.prototype.leak = 1; break;
  case "module": fs.leak = 1; break;
  case "environment": process.env.leak = 1; break;
  case "exit": try { process.exit(3); } finally { console.log("finally"); }
  case "exit code": process.exitCode = 2; break;
  case "exit handler": process.on("exit", () => { process.exitCode = 2; }); break;
  case "encoding": process.stdout.setDefaultEncoding("latin1"); break;
  case "unflushed": process.stdout.cork(); break;
  case "late output": setTimeout(console.log, 50, "late"); break;
  case "working directory": fs.writeFileSync("debug.log", ""); break;
  case "crash": Promise.reject(new Error()); break;
  case "loop": for (;;);
}
const state = [globalThis.leak, fs.leak, process.env.leak, fs.readdirSync(".")];
console.log("\xe9", state, process.argv.slice(4), fs.readFileSync("input.csv"));
""",
    "php": r"""<?php
namespace Course\Audit;
class State { static $leak = 0; }
function countCalls() { static $count = 0; return ++$count; }
switch ($argv[1]) {
    case "global": \Course\Audit\State::$leak = $leak = countCalls(); break;
    case "exit": try { exit(3); } catch (\Throwable) { echo "caught"; }
    case "exit message": die("bye {$argv[1]} $argc");
    case "exit code": exit(258);
    case "encoding": ini_set("default_charset", "latin1"); break;
    case "closed": fclose(STDOUT); exit;
    case "shifted": array_shift($argv); echo count($GLOBALS['argv']); exit;
    case "working directory": touch("debug.log"); break;
    case "crash": throw new \Exception();
    case "loop": for (;;);
    /* shared state */
}
$state = [State::$leak, countCalls(), $leak ?? $GLOBALS['argv'][1], mb_strlen("\u{e9}"),
    basename(__FILE__), scandir("."), array_slice($argv, 3)];
echo "\u{e9}", json_encode($state), bin2hex(file_get_contents("input.csv"));
""",
    "java": r"""
import java.io.*; import java.nio.file.*; import java.util.*;
public class Audit {
    static int leak;
    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "global" -> leak++;
            case "exit" -> { try { System.exit(3); } finally { System.out.println("finally"); } }
            case "exit code" -> { try { System.exit(2); } catch (Throwable error) { } }
            case "encoding" -> System.setOut(new PrintStream(System.out, true, "ISO-8859-1"));
            case "unflushed" -> { System.out.write('x'); return; }
            case "closed" -> System.out.close();
            case "working directory" -> new File("debug.log").createNewFile();
            case "crash" -> throw new IOException();
            case "loop" -> { for (;;); }
            /* shared state */
        }
        System.out.printf("é %d %.1f %s %s%n", leak, 0.5, System.getProperty("leak"), List.of(
            new TreeSet<>(List.of(new File(".").list())), List.of(args).subList(2, args.length),
            Arrays.toString(Files.readAllBytes(Path.of("input.csv")))));
    }
}
""",
    "csharp": r"""
using System.Text;
static class Audit {
    static int leak;
    static void Main(string[] args) {
        switch (args[0]) {
            case "global": leak++; break;
            case "exit code": Environment.ExitCode = 2; break;
            case "encoding": Console.SetOut(new StreamWriter(
                Console.OpenStandardOutput(), Encoding.Latin1) { AutoFlush = true }); break;
            case "unflushed": Console.SetOut(new StreamWriter(Console.OpenStandardOutput())); break;
            case "line ending": Console.Out.NewLine = "\r\n"; break;
            case "closed": Console.Out.Close(); break;
            case "working directory": File.WriteAllText("debug.log", ""); break;
            case "crash": throw new IOException();
            case "loop": for (;;) { }
            /* shared state */
        }
        var state = string.Join('|', [.. Directory.GetFiles(".").Order(), .. args[2..]]);
        var input = Convert.ToHexString(File.ReadAllBytes("input.csv"));
        Console.WriteLine($"é {leak} {0.5} {state} {input}");
    }
}
""",
}
SHARED_STATE_FAULTS = [
    ("php", 'case "fault": define("LEAK", 1); break;'),
    ("php", 'case "fault": $GLOBALS["leak"] = 1; break;'),
    ("php", 'case "fault": \\putenv("LEAK=1"); break;'),
    ("php", 'case "fault": register_shutdown_function(fn () => exit(2)); break;'),
    ("php", 'case "fault": call_user_func("ob_start"); break;'),
    ("php", 'case "fault": $late = new class { function __destruct() { echo 1; } }; break;'),
    ("java", 'case "fault" -> Locale.setDefault(Locale.GERMANY);'),
    ("java", 'case "fault" -> System.setProperty("leak", "1");'),
    (
        "java",
        'case "fault" -> new Thread(() -> { System.out.print(1); }).start();',
    ),
    ("csharp", 'case "fault": Console.OutputEncoding = Encoding.Latin1; break;'),
    (
        "csharp",
        'case "fault": AppDomain.CurrentDomain.ProcessExit += (_, _) => Console.Write(1); break;',
    ),
]
LANGUAGES = [
    "python",
    *(pytest.param(name, marks=pytest.mark.integration) for name in [*SOURCES][1:]),
]
ARGUMENTS = ["", "a b", "--help", "*", "@x", "بل\U0001f600"]


def create_jobs(modes):
    """Return distinct jobs, because equal ones run only once."""
    files = {"input.csv": b"\0\xff\r\n"}
    return [Job([mode, str(index), *ARGUMENTS], files) for index, mode in enumerate(modes)]


def run_in_worker(runner, program, jobs, is_expected=lambda job, outcome: True):
    (run,) = runner.run_batches([Batch(program, jobs, is_expected)])
    assert not run.build_error
    return run.outcomes


def compare_with_processes(runtime, program, faults):
    """Run each fault between clean jobs, and return the worker's outcomes."""
    modes = ["clean"] * 6 + [mode for fault in faults for mode in (fault, *["clean"] * 5)]
    distinct_modes = [*dict.fromkeys(modes)]
    runner = Runner(runtime, use_cache=False, use_idle_cores=False)
    with runner.reuse_sessions():
        outcomes = run_in_worker(runner, program, create_jobs(modes))
        separate = runner.run(program, create_jobs(distinct_modes)).outcomes
    assert not any(outcome.in_worker for outcome in separate)
    assert separate[0].exit_code == 0
    expected = dict(zip(distinct_modes, separate, strict=True))
    for mode, outcome in zip(modes, outcomes, strict=True):
        for field in ("stdout", "exit_code", "limit"):
            assert getattr(outcome, field) == getattr(expected[mode], field), (mode, field)
    return outcomes


@pytest.mark.parametrize("language", LANGUAGES)
def test_planted_faults_give_the_outcomes_of_separate_processes(runtime, language):
    faults = re.findall(r'case "(?!loop)([a-z ]+)"', SOURCES[language])
    program = create_course_program(SOURCES[language], language)
    outcomes = compare_with_processes(runtime, program, faults)
    assert sum(outcome.in_worker for outcome in outcomes) > len(outcomes) / 2
    assert outcomes[-1].in_worker


@pytest.mark.integration
@pytest.mark.parametrize("language", SOURCES)
def test_an_endless_loop_times_out_and_the_worker_restarts(runtime, language):
    program = create_course_program(SOURCES[language], language, limits=Limits(cpu_seconds=1))
    jobs = create_jobs(["clean"] * 5 + ["loop", "clean", "clean"])
    outcomes = run_in_worker(Runner(runtime, use_cache=False, use_idle_cores=False), program, jobs)
    assert [outcome.limit for outcome in outcomes] == [None] * 5 + [Limit.TIME, None, None]
    assert not outcomes[5].in_worker
    assert outcomes[-1].in_worker


@pytest.mark.integration
@pytest.mark.parametrize(("language", "statement"), SHARED_STATE_FAULTS)
def test_a_program_that_could_change_shared_state_is_refused(language, statement):
    source = SOURCES[language].replace("/* shared state */", statement)
    jobs = create_jobs(["clean", "clean", "fault", "clean", "clean"])
    runner = Runner("local", use_cache=False)
    outcomes = run_in_worker(runner, create_course_program(source, language), jobs)
    assert not any(outcome.in_worker for outcome in outcomes)
    assert outcomes[-1].stdout == outcomes[0].stdout


@pytest.mark.integration
def test_a_required_php_file_shares_the_scripts_variables():
    source = "<?php namespace Course; $name = 1; require_once __DIR__ . '/other.php'; echo $name;"
    program = create_course_program(source, "php")
    files = {**program.files, "other.php": b"<?php namespace Course; $name = 2;"}
    runner, jobs = Runner("local", use_cache=False), create_jobs(["clean"] * 5)
    outcomes = run_in_worker(runner, replace(program, files=files), jobs)
    assert [outcome.stdout for outcome in outcomes] == ["2"] * 5
    assert outcomes[-1].in_worker


@pytest.mark.parametrize("directory", ["os.path.dirname(__file__)", "tempfile.gettempdir()"])
def test_a_file_outside_the_working_directory_does_not_reach_the_next_job(runtime, directory):
    source = f"""
import os, tempfile
with open({directory} + "/state", "a") as file:
    print(file.write("x"), file.tell())
"""
    jobs = create_jobs(["clean"] * 5)
    outcomes = run_in_worker(Runner(runtime, use_cache=False), create_course_program(source), jobs)
    assert [outcome.stdout for outcome in outcomes] == ["1 1\n"] * 5


def test_rejected_slow_and_oversized_outcomes_are_repeated_in_a_process():
    source = """
import sys, time
time.sleep(0.6 * (sys.argv[1] == "slow"))
print("x" * 5000 * (sys.argv[1] == "large"))
"""
    program = create_course_program(source, limits=Limits(cpu_seconds=1, output_bytes=4096))
    jobs = create_jobs(["clean", "rejected", "slow", "large", "clean"])
    runner = Runner("local", use_cache=False)
    outcomes = run_in_worker(runner, program, jobs, lambda job, _: job.args[0] != "rejected")
    assert [outcome.in_worker for outcome in outcomes] == [False, False, False, False, True]
    assert outcomes[3].limit == Limit.OUTPUT


def test_a_submission_never_runs_in_a_worker():
    jobs = create_jobs(["clean"] * 5)
    outcomes = run_in_worker(Runner("local", use_cache=False), create_submission("pass"), jobs)
    assert [outcome.in_worker for outcome in outcomes] == [False] * 5


def test_a_cached_worker_outcome_is_not_used_where_processes_are_required(empty_cache):
    program, jobs = create_course_program("pass"), create_jobs(["clean"] * 5)
    run_in_worker(Runner("local"), program, jobs)
    assert all(outcome.cached for outcome in run_in_worker(Runner("local"), program, jobs))
    outcomes = Runner("local").run(program, jobs).outcomes
    assert [(each.cached, each.in_worker) for each in outcomes] == [(True, False)] + [
        (False, False)
    ] * 4


def test_editing_the_worker_invalidates_cached_outcomes(empty_cache, tmp_path):
    (source := tmp_path / "language/worker/worker.py").parent.mkdir(parents=True)
    program = replace(create_submission("pass"), language_directory=source.parents[1])
    for text, is_cached in [("first", False), ("first", True), ("second", False)]:
        source.write_text(text)
        assert Runner("local").run(program, create_jobs(["clean"])).outcomes[0].cached == is_cached


@pytest.mark.parametrize(
    "manifest",
    [None, 'arguments = ["missing.py"]', 'arguments = []\nbuild = ["python", "missing"]'],
)
def test_a_missing_or_broken_worker_falls_back_to_processes(tmp_path, manifest):
    if manifest:
        (tmp_path / "worker").mkdir()
        (tmp_path / "worker/worker.toml").write_text(manifest)
    program = replace(create_submission("print(1)"), language_directory=tmp_path)
    outcomes = run_in_worker(Runner("local", use_cache=False), program, create_jobs(["clean"] * 5))
    assert [(outcome.stdout, outcome.in_worker) for outcome in outcomes] == [("1\n", False)] * 5


@pytest.mark.integration
@pytest.mark.parametrize("language", ["java", "csharp"])
def test_the_compiler_server_builds_each_save_and_reports_no_error_itself(
    runtime, language, monkeypatch
):
    templates = {
        "java": "class Audit { public static void main(String[] a) { System.out.print(%s); } }",
        "csharp": "Console.Write(%s);",
    }
    session_type = {"local": "local_session.LocalSession", "docker": "driver.DriverSession"}[
        runtime
    ]
    call_compiler, replies = (
        pkgutil.resolve_name(f"triagelab.execution.{session_type}.call_compiler"),
        [],
    )

    def record_reply(*arguments):
        replies.append(call_compiler(*arguments))
        return replies[-1]

    monkeypatch.setattr(f"triagelab.execution.{session_type}.call_compiler", record_reply)
    runner, directory = Runner(runtime, use_cache=False), PORTS[language].language.directory
    with runner.reuse_sessions():
        programs = [
            create_submission(templates[language] % each, language) for each in (1, "missing", 2)
        ]
        first, broken, second = (
            runner.run_batches([Batch(program, [Job()], compiler_directory=directory)])[0]
            for program in programs
        )
    assert replies == ["0", "1", "0"]
    assert (first.outcomes[0].stdout, second.outcomes[0].stdout) == ("1", "2")
    assert "missing" in broken.build_error


@pytest.mark.integration
def test_a_compiler_server_never_costs_a_job_its_memory(tmp_path, docker_engine):
    (tmp_path / "worker").mkdir()
    (tmp_path / "worker/worker.toml").write_text(
        'arguments = []\ncompiler = ["python", "-uc", "x = b\'x\' * 200_000_000; input(); '
        'print(1); input()"]'
    )
    program = create_submission("print(len(b'x' * 400_000_000))")
    batch = Batch(program, [Job()], compiler_directory=tmp_path)
    (outcome,) = Runner("docker", use_cache=False).run_batches([batch])[0].outcomes
    assert (outcome.stdout, outcome.limit) == ("400000000\n", None)
