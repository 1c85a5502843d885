"""The ports agree, run without the harness, and a faulty one is detected."""

import json
import subprocess
from dataclasses import replace

import msgspec
import pytest

from small_course import AUDIT, COURSE, EIGHT_TICKETS, PORTS, edit_source, replace_trim
from triagelab.checking.check import check_implementations
from triagelab.checking.expected import load_expected
from triagelab.checking.hints import choose_hint
from triagelab.checking.verdicts import Verdict
from triagelab.course.cases import load_cases
from triagelab.course.exercises import load_exercises
from triagelab.course.ports import load_port, load_ports
from triagelab.execution.model import Job
from triagelab.execution.runner import Runner, Runtime
from triagelab.starters.files import write_starter

pytestmark = pytest.mark.integration

REPORT_LITERAL = json.dumps((AUDIT.expected / f"{EIGHT_TICKETS}.txt").read_text())
BUILT_IN_TRIM = {
    "python": "    return value.strip()",
    "javascript": "return value.trim(); }",
    "php": "return trim($value); }",
    "java": "return value.strip(); }",
    "csharp": "return value.Trim(); }",
}
OFF_BY_ONE = {
    "python": ("str(report.rows)", "str(report.rows - 1)"),
    "javascript": ("String(report.rows)", "String(report.rows - 1)"),
    "php": ("(string) $report->rows", "(string) ($report->rows - 1)"),
    "java": ("valueOf(report.rows)", "valueOf(report.rows - 1)"),
    "csharp": ("report.Rows.ToString()", "(report.Rows - 1).ToString()"),
}
HARD_CODED = {
    "python": f"print({REPORT_LITERAL}, end='')",
    "javascript": f"process.stdout.write({REPORT_LITERAL});",
    "php": f"<?php echo {REPORT_LITERAL};",
    "java": "class Audit { public static void main(String[] arguments) {"
    f"System.out.print({REPORT_LITERAL}); }} }}",
    "csharp": f"Console.Write({REPORT_LITERAL});",
}
FAULTS = {
    "trim": ("unicode/every-space", lambda name: replace_trim(name, BUILT_IN_TRIM[name])),
    "off-by-one": ("basics/no-id-column", lambda name: edit_source(name, *OFF_BY_ONE[name])),
    "hard-coded": ("basics/header-only", HARD_CODED.get),
}
# The one-file exercise, and the one with the most supplied modules.
ORDINARY_COMMAND_EXERCISES = [
    AUDIT,
    max(load_exercises(COURSE), key=lambda exercise: len(exercise.manifest.supplied)),
]


def test_no_worker_refuses_a_port():
    """A refused port still passes, in separate processes, so only its speed would show it."""
    ports = [port for exercise in load_exercises(COURSE) for port in load_ports(exercise)]
    report = check_implementations([port.load_solution() for port in ports], Runner("local"))
    assert report.exit_code == 0
    for result in report.ports:
        assert any(outcome.in_worker for outcome in result.run.outcomes), result.port.id


@pytest.mark.parametrize("runtime", ["local", "docker"])
def test_audit_ports_pass_every_case(runtime, request):
    if runtime == "docker":
        request.getfixturevalue("docker_engine")
    solutions = [port.load_solution() for port in PORTS.values()]
    report = check_implementations(solutions, Runner(runtime))
    assert report.exit_code == 0
    assert {result.port.id for result in report.ports} >= set(HARD_CODED)
    for result in report.ports:
        assert result.passed_count == len(load_cases(AUDIT))
        assert result.environment.runtime == runtime


@pytest.mark.parametrize("fault", FAULTS)
def test_injected_fault_is_detected_although_eight_tickets_pass(fault):
    case_id, inject_fault = FAULTS[fault]
    faulty = [PORTS[name].with_source(inject_fault(name)) for name in HARD_CODED]
    report = check_implementations(faulty, Runner(), case_names=[EIGHT_TICKETS, case_id])
    assert len(report.ports) == len(HARD_CODED)
    for port in report.ports:
        verdicts = {result.case.id: result.verdict for result in port.results}
        assert verdicts == {EIGHT_TICKETS: Verdict.PASSED, case_id: Verdict.WRONG_ANSWER}


@pytest.mark.parametrize(
    ("old", "new", "case_id", "section"),
    [
        ("duplicate_texts={", "duplicates={", "csv/crlf", "output"),
        ("dict.fromkeys(labels, 0)", "dict.fromkeys(labels[::-1], 0)", "csv/bom", "output"),
        ("report.duplicate_texts += 1", "pass", "basics/eight-tickets", "duplicates"),
    ],
)
def test_hint_follows_the_difference_rather_than_the_case(old, new, case_id, section):
    faulty = PORTS["python"].with_source(edit_source("python", old, new))
    report = check_implementations([faulty], Runner(Runtime.LOCAL), case_names=[case_id])
    (result,) = report.ports[0].failures
    assert choose_hint(AUDIT, result).section == section != result.case.section


@pytest.mark.parametrize("exercise", ORDINARY_COMMAND_EXERCISES, ids=lambda each: each.name)
@pytest.mark.parametrize("name", PORTS)
def test_ordinary_command_works_in_a_starter_directory(tmp_path, name, exercise):
    port, case = load_port(exercise, name), load_cases(exercise)[0]
    write_starter(port, tmp_path)
    for file_name, content in {**port.load_solution().files, **case.job.files}.items():
        (tmp_path / file_name).write_bytes(content)
    executor = Runner(Runtime.LOCAL).prepare(port.language.manifest.toolchain)
    env = {**executor.env, "DOTNET_NOLOGO": "1", "DOTNET_CLI_TELEMETRY_OPTOUT": "1"}
    env["UseSharedCompilation"] = "false"  # Otherwise a compiler server outlives the test.
    command = [*port.format_command("").split(), *case.job.args]
    result = subprocess.run(
        command, cwd=tmp_path, env=env, capture_output=True, timeout=300, check=False
    )
    expected = load_expected(exercise, [case])[case.id]
    assert (result.stdout.decode(), result.stderr.decode()) == (expected.stdout, expected.error)


def test_audit_js_exposes_run_to_a_web_page():
    script = """
    const page = require("node:vm").createContext({ TextDecoder });
    require("node:vm").runInContext(require("node:fs").readFileSync(0, "utf8"), page);
    process.stdout.write(page.ticketAudit.run(Buffer.from("text,label\\na,b"), ["b"]).stdout);
    """
    port = PORTS["javascript"]
    env = Runner(Runtime.LOCAL).prepare(port.language.manifest.toolchain).env
    stdout = subprocess.check_output(
        ["node", "-e", script], input=port.source.read_bytes(), env=env, timeout=60
    )
    assert stdout.endswith(b"labels=b:1\n")


@pytest.mark.parametrize("modifiers", ["public static", ""])
def test_java_gets_non_ascii_arguments_from_an_ascii_command_line(monkeypatch, modifiers):
    """The C locale loses non-ASCII arguments, as a Windows code page does."""
    source = edit_source("java", "public static void main", f"{modifiers} void main")
    program = PORTS["java"].with_source(source).build_program()
    toolchain = msgspec.structs.replace(program.toolchain, env={"LC_ALL": "C"})
    labels = ["\u8acb\u6c42", "\U0001f4b3", "a+b %41", "*"]
    job = Job(["input.csv", *labels], {"input.csv": b"text,label"})
    expected = "labels=" + ",".join(f"{label}:0" for label in labels)
    monkeypatch.setattr("triagelab.execution.steps.IS_WINDOWS", True)
    runner = Runner(Runtime.LOCAL, use_cache=False)
    (outcome,) = runner.run(replace(program, toolchain=toolchain), [job]).outcomes
    assert outcome.stdout.splitlines()[-1] == expected
