"""`route`: its columns, standard input and JSON Lines; and whole runs on help desk exports."""

import csv
import io
import json
import select
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from help_desk_exports import EXPORTS, TICKETS
from ticket_router.cli import COMMAND_LINE
from ticket_router.errors import UserError

VERSION_1_MODEL = Path(__file__).parents[2] / "fixtures" / "version1" / "router.model"
CASES = Path(__file__).parents[1] / "reading" / "exports"
BILLING, ACCESS = "invoice refund charged payment", "password login locked username"


def run_command(*arguments, stdin=None):
    result = CliRunner().invoke(
        COMMAND_LINE.create_app(), list(map(str, arguments)), input=stdin, catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return result.stdout


def list_predictions(output):
    return [row["prediction"] for row in csv.DictReader(io.StringIO(output))]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    directory = tmp_path_factory.mktemp("route")
    (directory / "t.csv").write_bytes(EXPORTS["zendesk.csv"].encode())
    run_command("train", directory / "t.csv", "--out", directory / "router.model")
    return directory / "router.model"


@pytest.mark.parametrize("name", ["jira.csv", "servicenow-api.json", "github.json"])
def test_export_is_audited_split_trained_tested_and_routed_without_options(tmp_path, name):
    export, parts, model = tmp_path / name, tmp_path / "parts", tmp_path / "router.model"
    export.write_bytes(EXPORTS[name].encode())
    assert f"rows={len(TICKETS)}\n" in run_command("audit", export, "--quick")
    run_command("split", export, "--out", parts)
    run_command("train", parts / "train.csv", "--out", model)
    assert json.loads(run_command("test", model, parts / "test.csv", "--json"))["accuracy"] == 1
    assert list_predictions(run_command("route", model, export)) == [t.label for t in TICKETS]


def test_columns_given_to_train_are_used_by_route(tmp_path):
    export, model = CASES / "chosen-columns.csv", tmp_path / "router.model"
    run_command("train", export, "--out", model, "--text-column=subject", "--label-column=team")
    rows = json.loads(run_command("route", model, export, "--json"))
    assert [row["prediction"] for row in rows] == [row["team"] for row in rows]


def test_version_1_model_reads_the_body_alone():
    def route(content):
        output = run_command("route", VERSION_1_MODEL, "-", "--json", "--no-log", stdin=content)
        return [(row["prediction"], row["confidence"]) for row in json.loads(output)]

    body = "I was charged twice"
    assert route(f"subject,body\nCannot log in and app crashes,{body}\n") == route(
        f"text\n{body}\n"
    )


@pytest.mark.parametrize("arguments", [["-"], []])
def test_standard_input_is_routed(model, arguments):
    output = run_command("route", model, *arguments, stdin=f"text\n{BILLING}\n{ACCESS}\n")
    assert list_predictions(output) == ["Billing", "Access"]


def test_several_text_columns_can_be_given(model):
    arguments = ["--no-header", "--text-column", "1", "--text-column", "2"]
    output = run_command("route", model, "-", *arguments, stdin=f"{BILLING},\n,{ACCESS}\n")
    assert list_predictions(output) == ["Billing", "Access"]


def test_csv_input_can_be_printed_as_json_lines(model):
    output = run_command("route", model, "--jsonl", stdin=f"text\n{BILLING}\n{ACCESS}\n")
    assert [json.loads(line)["prediction"] for line in output.splitlines()] == ["Billing", "Access"]


def test_every_line_of_a_stream_gets_one_answer(model):
    lines = [json.dumps({"Subject": BILLING}), '{"text": "ana@example', "", '{"text": ""}', "[1"]
    lines += ['{"x": 1, "y": 2}', json.dumps({"text": ACCESS})]
    result = CliRunner().invoke(
        COMMAND_LINE.create_app(), ["route", str(model), "--jsonl"], input="\n".join(lines)
    )
    answers = [json.loads(line) for line in result.stdout.splitlines()]
    assert [answer["prediction"] for answer in answers] == ["Billing", "", "", "", "", "Access"]
    assert {answer["route"] for answer in answers[1:-1]} == {"human_review"}
    assert answers[1]["error"].startswith("Line 2 of standard input is not valid JSON.")
    assert "ana@" not in result.output
    assert isinstance(result.exception, UserError)
    assert "3 lines" in result.exception.cause


@pytest.mark.skipif(sys.platform == "win32", reason="select needs sockets on Windows")
def test_line_is_answered_before_the_next_is_sent(model):
    command = [sys.executable, "-m", "ticket_router", "route", model, "--jsonl"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        for text, expected in [(BILLING, "Billing"), (ACCESS, "Access")]:
            process.stdin.write(json.dumps({"text": text}).encode() + b"\n")
            assert select.select([process.stdout], [], [], 120)[0]
            assert json.loads(process.stdout.readline())["prediction"] == expected
    assert process.returncode == 0


def test_route_imports_no_other_command(model):
    command = [sys.executable, "-X", "importtime", "-m", "ticket_router", "route", model]
    result = subprocess.run(
        [*command, "--text", BILLING], capture_output=True, text=True, check=True
    )
    assert "ticket_router.reading" in result.stderr
    for module in ("ticket_router.auditing", "ticket_router.splitting", "calamine", "scipy"):
        assert module not in result.stderr
