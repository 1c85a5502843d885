import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import Pipeline

from routing_data import QUEUES, get_shared_router, load_part
from ticket_router.errors import UserError
from ticket_router.evaluate import teaching_tickets
from ticket_router.fitting import examples
from ticket_router.model import arrays, terms, vocabulary
from ticket_router.model.pipeline import router_pipeline
from ticket_router.router import Decision, Router

TEXTS, LABELS = teaching_tickets()


def test_router_supports_clone_cross_validation_and_pipeline():
    copy = clone(get_shared_router())
    assert copy.get_params() == {"precision": 0.9, "seed": 42, "embeddings": False}
    with pytest.raises(NotFittedError):
        copy.predict(["hello"])
    assert cross_val_score(copy, *load_part("test"), cv=2).min() > 0.6
    assert cross_val_score(router_pipeline(), *load_part("test"), cv=2).min() > 0.6
    inside = get_shared_router().pipeline_
    assert isinstance(inside, Pipeline)
    assert list(inside.predict(TEXTS)) == list(get_shared_router().predict(TEXTS))


def test_router_accepts_pandas_columns_and_numeric_labels():
    texts, labels = load_part("test")
    table = pd.DataFrame({"text": texts, "billing": [int(x == "billing") for x in labels]})[::-1]
    assert cross_val_score(Router(), table.text, table.billing, cv=2, scoring="roc_auc").min() > 0.8


def test_router_can_be_pickled():
    assert pickle.loads(pickle.dumps(get_shared_router())).route(
        TEXTS
    ) == get_shared_router().route(TEXTS)


def test_fit_is_deterministic_for_a_seed():
    first, again, other = (Router(seed=seed).fit(TEXTS, LABELS) for seed in (7, 7, 8))
    assert np.array_equal(first.predict_proba(TEXTS), again.predict_proba(TEXTS))
    assert not np.array_equal(first.predict_proba(TEXTS), other.predict_proba(TEXTS))


@settings(max_examples=60)
@given(st.lists(st.text() | st.sampled_from(TEXTS), max_size=5))
def test_decision_is_consistent_and_independent_of_batch(texts):
    router = get_shared_router()
    decisions = router.route(texts)
    assert decisions == tuple(router.route([text])[0] for text in texts)
    assert router.predict_proba(texts).sum(axis=1) == pytest.approx(np.ones(len(texts)))
    for entry in decisions:
        is_confident = entry.confidence >= router.threshold_
        assert entry.route == (entry.prediction if is_confident else "human_review")
        assert entry.prediction in ["", *QUEUES]


def test_batch_size_does_not_affect_results(monkeypatch):
    whole = Router().fit(TEXTS, LABELS).route(TEXTS)
    monkeypatch.setattr(terms, "BATCH_CHARACTERS", 300)
    monkeypatch.setattr("ticket_router.model.predictor.BATCH_CHARACTERS", 700)
    monkeypatch.setattr(vocabulary, "BATCH_TERMS", 500)
    monkeypatch.setattr(arrays, "MIN_SCIPY_ROWS", 1)
    assert Router().fit(TEXTS, LABELS).route(TEXTS) == whole


@pytest.mark.parametrize("text", ["", " \ufeff", None, float("nan")])
def test_blank_text_gets_no_prediction(text):
    assert get_shared_router().route([text]) == (Decision("", 0.0, "human_review"),)


@pytest.mark.parametrize(
    "text", ["???", "请帮我退款", "Rechnungsbetrag zweimal abgebucht", "\ud83d"]
)
def test_text_in_unknown_words_goes_to_a_person(text):
    assert get_shared_router().route([text])[0].route == "human_review"


def test_personal_data_changes_nothing_that_is_learned():
    def fit_with_suffix(details):
        router = Router().fit([f"{text} {details}" for text in TEXTS], LABELS)
        return router.vocabulary_.columns.tolist(), router.fingerprints_.tolist()

    expected = fit_with_suffix("ana@example.com, call +1 202 555 0143, card 4111 1111 1111 1111")
    assert expected == fit_with_suffix(
        "bo.li@example.org, call +44 20 7946 0958, card 5555555555554444"
    )
    assert expected != fit_with_suffix("and some other words")


@pytest.mark.parametrize(
    ("router", "texts", "labels", "cause"),
    [
        (Router(), TEXTS, ["a"] * 24, "1 label, and a router needs two"),
        (Router(), TEXTS, LABELS[1:], "24 texts but 23 labels"),
        (Router(), TEXTS, [None, *LABELS[1:]], "blank"),
        (Router(), "one text", LABELS, "list of texts"),
        (Router(), map(str, range(1001)), range(1001), "1,001 labels; training takes 1,000"),
        (Router(precision=97), TEXTS, LABELS, "precision is 97"),
        (Router(seed=-1), TEXTS, LABELS, "seed -1"),
    ],
)
def test_invalid_training_input_is_rejected(router, texts, labels, cause):
    with pytest.raises(UserError, match=cause):
        router.fit(texts, labels)


@pytest.mark.parametrize(
    "limit", ["MAX_TRAINING_ROWS", "MAX_TRAINING_CHARACTERS", "MAX_ROWS_TIMES_LABELS"]
)
def test_each_size_has_a_limit(limit, monkeypatch):
    monkeypatch.setattr(examples, limit, 20)
    with pytest.raises(UserError, match="training takes 20"):
        Router().fit(TEXTS, LABELS)
