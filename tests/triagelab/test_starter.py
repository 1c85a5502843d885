"""From `triagelab start`, through `run` and `check --port`, to a port that passes."""

import signal
import subprocess
import threading

import pytest
from typer.testing import CliRunner

from small_course import (
    AUDIT,
    COMMAND,
    EIGHT_TICKETS,
    PORTS,
    create_small_course,
    replace_trim,
    run_triagelab,
)
from triage_common.errors import UserError
from triagelab.cli import COMMAND_LINE
from triagelab.course.exercises import load_exercise
from triagelab.course.ports import load_port
from triagelab.starters.files import write_starter

SOLUTION = PORTS["python"].source.read_text("utf-8")


@pytest.fixture
def course(tmp_path, monkeypatch):
    cases = [EIGHT_TICKETS, "basics/header-only", "unicode/every-space"]
    course = create_small_course(tmp_path / "course", ["python", "php"], cases)
    monkeypatch.chdir(course.root)
    monkeypatch.setenv("TRIAGELAB_RUNTIME", "local")
    return course


def invoke(*arguments):
    return CliRunner().invoke(COMMAND_LINE.create_app(), list(map(str, arguments)))


def test_starter_fails_with_a_hint_and_passes_once_written(tmp_path, course):
    directory = tmp_path / "my port"
    assert invoke("start", "python", directory).exit_code == 0
    untouched = invoke("check", "--port", directory)
    assert untouched.exit_code == 1
    for part in ("header-only: wrong answer", "Next to do: write allowed_labels", "0 of 3"):
        assert part in untouched.stdout
    assert "Rule:" not in untouched.stdout
    (directory / "ticket_audit.py").write_text(SOLUTION, "utf-8-sig", newline="\r\n")
    assert invoke("check", "--port", directory).exit_code == 0


def test_run_command_in_the_readme_passes_arguments_and_exit_code(tmp_path, course, monkeypatch):
    invoke("start", "python", tmp_path / "mine")
    monkeypatch.chdir(tmp_path / "mine")
    assert "triagelab run -- FILE [LABEL...]" in (tmp_path / "mine/README.md").read_text()
    (tmp_path / "mine/ticket_audit.py").write_text(SOLUTION, "utf-8")
    (tmp_path / "my data.csv").write_text("text,label\na,--help\n")
    result = invoke("run", "--", "../my data.csv", "--help")
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "labels=--help:1")
    result = invoke("run", "--", "absent.csv")
    assert (result.exit_code, result.stderr) == (2, "error: cannot read the file; check its name\n")


def test_run_with_a_language_runs_the_course_solution(course):
    result = invoke("run", "--language", "python", AUDIT.cases / f"{EIGHT_TICKETS}.csv")
    assert result.stdout == (AUDIT.expected / f"{EIGHT_TICKETS}.txt").read_text()


def test_run_reports_a_build_error_under_the_learners_file_name(tmp_path, course):
    (source := tmp_path / "mine.py").write_text("def broken(")
    error = invoke("run", "--port", source).exception
    assert error.cause.startswith("mine.py does not build.")
    assert "SyntaxError" in error.cause


@pytest.mark.parametrize(
    ("file_name", "old", "new", "cause"),
    [
        ("audit.php", "step: audit", "Step: audit", "step audit is not marked"),
        ("audit.php", "// solution: end", "", "marker has no partner"),
        ("port.toml", "Allowed memory", "(Allowed memory", "is not a regular expression"),
        ("port.toml", "[discovery]", "[discovery]\nnamespace = 'a'", "exactly one group"),
    ],
)
def test_invalid_port_is_reported_and_writes_no_starter(
    tmp_path, course, file_name, old, new, cause
):
    path = course.reference / "php" / file_name
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(UserError, match=cause):
        write_starter(load_port(load_exercise(course), "php"), tmp_path / "mine")
    assert not (tmp_path / "mine").exists()


def test_start_refuses_a_non_empty_directory(tmp_path):
    (tmp_path / "audit.js").write_text("mine")
    with pytest.raises(UserError):
        write_starter(PORTS["javascript"], tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_progress_shows_tiers_steps_and_the_hint(tmp_path, course):
    (tmp_path / "mine/src").mkdir(parents=True)
    (tmp_path / "mine/src/mine.py").write_text(replace_trim("python", "    return value.strip()"))
    stdout = invoke("check", "--port", tmp_path / "mine").stdout
    for part in ("█ 2/2", "░ 0/1", "Steps: report 1/1", "The built-in trim", '"Trim" in SPEC.md'):
        assert part in stdout


@pytest.mark.integration
@pytest.mark.parametrize("command", ["check", "fuzz", "run"])
def test_learner_code_never_falls_back_to_the_local_runtime(tmp_path, course, command):
    (source := tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    env = {"DOCKER_HOST": f"unix://{tmp_path}/none", "TRIAGELAB_RUNTIME": "auto"}
    result = run_triagelab(command, "--port", source, **env)
    assert result.returncode == 2
    assert "--runtime local" in result.stdout + result.stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.integration
def test_watch_checks_again_when_an_editor_replaces_the_file(tmp_path, course):
    (source := tmp_path / "mine.py").write_text("def broken(")
    command = [*COMMAND, "check", "--port", source, "--watch"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        timeout = threading.Timer(120, process.kill)
        timeout.start()
        scores = (line for line in process.stdout if "cases passed" in line)
        try:
            assert next(scores).startswith("0 of 3")
            (draft := tmp_path / "draft").write_text(SOLUTION, "utf-8")
            draft.replace(source)
            assert next(scores).startswith("3 of 3")
        finally:
            process.send_signal(signal.SIGTERM)
            process.communicate()
            timeout.cancel()
