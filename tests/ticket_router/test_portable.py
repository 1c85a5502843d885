"""Portable models: training one, its file, and agreement of the commands with the route port."""

import csv
import json
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from typer.testing import CliRunner

import ticket_route
import ticket_train
from in_process import COURSE, load_suites
from ticket_audit import AuditError, read_csv
from ticket_common import read_table
from ticket_router import model_file, training
from ticket_router.cli import COMMAND_LINE
from ticket_router.drift import drift
from ticket_router.fitting.gate import read_background
from ticket_router.portable.file import format_model
from ticket_router.portable.router import PortableRouter, analyze_text
from ticket_router.portable.vocabulary import PortableVocabulary
from ticket_terms import extract_words
from triage_common.csv_output import format_csv
from triage_common.errors import UserError

ROWS = [
    (text, label)
    for _, text, label in read_table(
        str(COURSE.root / "lessons/data/tickets.csv"), ["text", "label"]
    )
    if text and label in ("account", "billing", "technical")
]
TRAINING_ROWS, TEST_ROWS = ROWS[0::2], ROWS[1::8]
TEST_TEXTS = [text for text, _ in TEST_ROWS]
UNUSUAL_TEXTS = [
    "",
    "?!",
    "refund " * 600,
    "qzx wvk",
    "退款 😀",
    "refund jo@example.com 5550199123",
]


def invoke(*arguments):
    return CliRunner().invoke(COMMAND_LINE.create_app(), [*map(str, arguments)])


def write_rows(path, rows):
    path.write_bytes(format_csv(["text", "label"], rows).encode())
    return path


def route_with_port(model_path, texts):
    model = ticket_route.load_model(str(model_path))
    decisions = (ticket_route.route_ticket(model, text) for text in texts)
    return [(each.prediction, each.confidence, each.route) for each in decisions]


def route_with_predictor(predictor, texts):
    return [(each.prediction, each.confidence, each.route) for each in predictor.route(texts)]


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("portable")
    write_rows(directory / "train.csv", TRAINING_ROWS)
    write_rows(directory / "test.csv", TEST_ROWS)
    return directory


@pytest.fixture(scope="module")
def router():
    return training.train(*zip(*TRAINING_ROWS, strict=True), precision=0.9, portable=True).router


@pytest.fixture(scope="module")
def model_path(directory):
    path = directory / "model.csv"
    result = invoke(
        "train", directory / "train.csv", "--portable", "--precision", 0.9, "--out", path
    )
    assert result.exit_code == 0, result.output
    return path


@pytest.fixture(scope="module")
def port_model_path(directory):
    lines = ticket_train.run([str(write_rows(directory / "few.csv", TRAINING_ROWS[:200])), "3"])
    path = directory / "port-model.csv"
    path.write_text("\n".join(lines), "utf-8")
    return path


def test_the_fitted_router_its_file_and_the_port_make_the_same_decisions(router, model_path):
    texts = [*TEST_TEXTS, *UNUSUAL_TEXTS, *read_background()[::10]]
    expected = route_with_port(model_path, texts)
    assert {route for _, _, route in expected} == {*router.classes_, "human_review"}
    assert route_with_predictor(router, texts) == expected
    assert route_with_predictor(model_file.load_predictor(model_path), texts) == expected


def test_the_predictor_agrees_with_the_port_on_every_case_of_the_exercise(tmp_path):
    model_path, input_path = tmp_path / "model.csv", tmp_path / "input.csv"
    for case in load_suites("route")["public"]:
        model_path.write_bytes(case.job.files["model.csv"])
        input_path.write_bytes(case.job.files["input.csv"])
        try:
            ticket_route.load_model(str(model_path))
        except AuditError as error:
            with pytest.raises(UserError, match=str(error).partition(";")[0]):
                model_file.load_predictor(model_path)
        else:
            texts = [row[-1] for row in csv.reader(input_path.read_text("utf-8").splitlines())]
            actual = route_with_predictor(model_file.load_predictor(model_path), texts)
            assert actual == route_with_port(model_path, texts), case.id


def test_vocabulary_matches_scikit_learns_tf_idf():
    bodies = [" ".join(extract_words(text)) for text, _ in TRAINING_ROWS[:100]]
    vocabulary = PortableVocabulary.from_bodies(bodies * 2)
    oracle = TfidfVectorizer(analyzer=analyze_text, binary=True, min_df=3).fit({*bodies})
    assert [*vocabulary.terms] == oracle.get_feature_names_out().tolist()
    features = vocabulary.weight_terms(vocabulary.encode_bodies(bodies)).to_matrix()
    assert abs(features - oracle.transform(bodies)).max() < 1e-12


def test_pipeline_gives_the_routers_scores(model_path):
    loaded = model_file.load(model_path)
    expected = loaded.scores(TEST_TEXTS)
    np.testing.assert_allclose(loaded.pipeline_.decision_function(TEST_TEXTS), expected, atol=1e-9)


def test_gate_sends_off_topic_requests_to_a_person_in_the_port(model_path, tmp_path):
    requests = ["what is the weather like in the city", "how do i make a good pasta for my kids"]
    requests += ["can you tell me who won the game", "what time is it in the south of france"]
    ungated = model_file.load_predictor(model_path)
    ungated.gate_ = None
    assert any(decision.route != "human_review" for decision in ungated.route(requests))
    assert {route for _, _, route in route_with_port(model_path, requests)} == {"human_review"}


def test_file_has_no_rare_term_and_no_personal_data(tmp_path):
    signature = "jo.bloggs@mailhost.org +44 20 7946 1958"
    rows = [(f"{text} {signature}", label) for text, label in TRAINING_ROWS[:40]]
    rows += [(text, "account") for text in ("Zygmunt", "zygmunt!", " ZYGMUNT", "zygmunt again")]
    rows += [(f"{letter * 3985} {signature}", "account") for letter in "abc"]
    path = tmp_path / "model.csv"
    model_file.save(training.train(*zip(*rows, strict=True), portable=True).router, path)
    terms = " ".join(ticket_route.load_model(str(path)).vocabulary)
    assert "word:the" in terms
    assert [part for part in ("zyg", "blog", "host", "794", "195") if part in terms] == []


def test_saving_a_loaded_model_changes_no_byte(model_path, tmp_path):
    model_file.save(model_file.load(model_path), tmp_path / "copy.csv")
    assert (tmp_path / "copy.csv").read_bytes() == model_path.read_bytes()


def test_an_edited_threshold_applies_until_the_router_is_fitted_again(model_path, tmp_path):
    lines = model_path.read_text("utf-8").split("\n")
    path = tmp_path / "edited.csv"
    path.write_text("\n".join([*lines[:2], "threshold,0.5", *lines[3:]]), "utf-8")
    edited = model_file.load(path)
    assert edited.threshold_ == 0.5
    assert isinstance(clone(edited), PortableRouter)
    assert edited.fit(["a", "b"], ["x", "y"]).threshold_ is None


def test_a_model_with_no_terms_and_no_threshold_routes_nothing(tmp_path):
    path = tmp_path / "model.csv"
    model_file.save(PortableRouter().fit(["a", "b"], ["x", "y"]), path)
    assert route_with_port(path, ["a"]) == [("x", 0, "human_review")]
    assert "Too little" in model_file.load_predictor(path).describe_missing_threshold()


def test_a_validation_file_sets_the_threshold(directory, tmp_path):
    duplicated = write_rows(tmp_path / "train.csv", TRAINING_ROWS[:200] * 2)
    options = ["--validation", directory / "test.csv", "--out", tmp_path / "model.csv", "--json"]
    validation = json.loads(invoke("train", duplicated, "--portable", *options).stdout)[
        "validation"
    ]
    assert validation["method"] == "given"
    assert 0.9 * len(TEST_ROWS) < validation["rows"] <= len(TEST_ROWS)


def test_test_command_finds_training_rows(model_path, tmp_path):
    rows = [*TRAINING_ROWS[:2], ("a new refund request", "billing"), ("?!", "billing")]
    result = invoke("test", model_path, write_rows(tmp_path / "leaky.csv", rows), "--json")
    score = json.loads(result.stdout)
    assert score["also_in_training"] == ["1", "2"]
    assert "" not in [entry["label"] for entry in score["labels"]]


def test_commands_accept_a_model_from_the_train_exercise(port_model_path, directory):
    tickets = directory / "test.csv"
    output = invoke("test", port_model_path, tickets).output
    assert "no record of its training" in output
    assert next(line for line in output.splitlines() if "also in" in line).endswith("unknown")
    assert "none found in the words" in invoke("drift", port_model_path, tickets).output
    assert invoke("drift", port_model_path, tickets, "--strict").exit_code == 2
    routed = invoke("route", port_model_path, "--text", "refund my charge", "--explain", "--json")
    assert "billing" in routed.stdout
    assert "refund" in routed.stdout


@pytest.mark.parametrize("fixture", ["model_path", "port_model_path"])
def test_drift_finds_a_new_word_and_nothing_else(fixture, request):
    predictor = model_file.load_predictor(request.getfixturevalue(fixture))
    assert not drift(predictor, TEST_TEXTS).drifted
    shifted = drift(predictor, [f"{text} straße" for text in TEST_TEXTS])
    assert shifted.drifted
    assert [change.name for change in shifted.rising_words] == ["straße"]


def test_a_damaged_training_record_is_ignored_as_in_the_ports(model_path, tmp_path):
    path = tmp_path / "model.csv"
    path.write_bytes(
        model_path.read_bytes().replace(b'""label_counts"": [', b'""label_counts"": [1,')
    )
    assert model_file.load_predictor(path).profile_.label_counts == ()


@pytest.mark.parametrize("option", [["--embeddings"], ["--bootstrap", 2]])
def test_incompatible_option_is_refused(directory, tmp_path, option):
    path = tmp_path / "model.csv"
    result = invoke("train", directory / "test.csv", "--portable", "--out", path, *option)
    assert isinstance(result.exception, UserError)
    assert "portable" in str(result.exception)
    assert not path.exists()


def test_training_never_replaces_a_file_of_tickets(directory):
    tickets = directory / "test.csv"
    before = tickets.read_bytes()
    result = invoke("train", directory / "train.csv", "--portable", "--out", tickets)
    assert isinstance(result.exception, UserError)
    assert tickets.read_bytes() == before


def test_cached_model_is_not_parsed_again_and_saves_the_same_bytes(
    model_path, tmp_path, monkeypatch
):
    expected = model_file.load_predictor(model_path, use_cache=True).route(TEST_TEXTS)
    monkeypatch.delattr(ticket_route, "parse_model")
    cached = model_file.load_predictor(model_path, use_cache=True)
    assert cached.route(TEST_TEXTS) == expected
    model_file.save(cached, tmp_path / "copy.csv")
    assert (tmp_path / "copy.csv").read_bytes() == model_path.read_bytes()


def test_edit_to_a_cached_model_takes_effect(model_path, tmp_path):
    path = tmp_path / "model.csv"
    lines = model_path.read_bytes().split(b"\n")
    for threshold in (0.6, 0.7):
        path.write_bytes(b"\n".join([*lines[:2], b"threshold,%r" % threshold, *lines[3:]]))
        assert model_file.load_predictor(path, use_cache=True).threshold_ == threshold


def test_model_loads_when_the_cache_is_unwritable(model_path, monkeypatch):
    monkeypatch.setenv("TRIAGELAB_CACHE", str(model_path))
    assert model_file.load_predictor(model_path, use_cache=True).threshold_


def test_loading_and_routing_import_no_scikit_learn(port_model_path):
    script = (
        "import sys; from ticket_router.model_file import load_predictor;"
        "load_predictor(sys.argv[1]).route(['refund']); sys.exit('sklearn' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, port_model_path], check=True)


@pytest.mark.parametrize(
    ("delimiter", "format_number", "options"),
    [
        (",", str, {}),
        (",", str, {"quoting": csv.QUOTE_ALL}),
        ("\t", str, {}),
        (",", lambda number: f"{float(number):.2E}", {}),
        (";", lambda number: number.replace(".", ","), {}),
    ],
    ids=["padded", "quoted", "tabs", "exponents", "decimal commas"],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
def test_model_saved_by_a_spreadsheet_is_refused_as_the_ports_refuse_it(
    model_path, tmp_path, delimiter, format_number, options, encoding
):
    records = list(read_csv(str(model_path)))
    width = max(map(len, records))
    path = tmp_path / "model.csv"
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, **options)
        for name, *fields in records:
            format_field = str if name.startswith("meta:") else format_number
            cells = [field and format_field(field) for field in fields]
            writer.writerow([name, *cells] + [""] * (width - 1 - len(fields)))
    with pytest.raises(AuditError):
        ticket_route.load_model(str(path))
    with pytest.raises(UserError, match="a spreadsheet saved it"):
        model_file.load_predictor(path)


def test_terms_and_labels_have_a_prefix_that_stops_spreadsheet_conversion():
    texts = [f"{word} 1e5 007 true {'x' * row}" for row, word in enumerate(["pay", "crash"] * 10)]
    model = PortableRouter().fit(texts, ["007", "true"] * 10)
    names = [record[0] for record in csv.reader(format_model(model).splitlines())]
    assert {"word:1e5", "word:007", "word:true", "label:007", "label:true"} <= set(names)
    assert all(name.partition(":")[0].isalpha() for name in names[1:])
