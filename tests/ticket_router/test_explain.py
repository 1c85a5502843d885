import pytest

from routing_data import VERSION_1_MODEL, get_shared_router, load_part
from ticket_router.explain import explain, explain_each, top_words
from ticket_router.model_file import load_predictor


@pytest.mark.parametrize("padding", [0, 40])
def test_most_informative_word_is_first(padding):
    text = " ".join([*(f"qx{n}q" for n in range(padding)), "forgot my password"])
    assert explain(get_shared_router(), text)[0].word == "password"


@pytest.mark.parametrize("workers", [1, 2])
def test_batch_equals_individual_explanations(monkeypatch, workers):
    monkeypatch.setattr("ticket_router.explain.BATCH_ROWS", 5)
    texts = ["", "?", *load_part("test").texts[:10]]
    actual = list(explain_each(get_shared_router(), texts, workers=workers))
    assert actual == [explain(get_shared_router(), text) for text in texts]
    assert actual[:2] == [(), ()]


@pytest.mark.parametrize("text", ["password@login.com", "password%40login.com"])
def test_personal_data_is_never_evidence(text):
    """The address is made of words that would otherwise be the strongest evidence."""
    for router in (get_shared_router(), load_predictor(VERSION_1_MODEL)):
        assert explain(router, "password login com")[0].word in ("password", "login")
        words = {entry.word for entry in explain(router, f"locked out of my account {text}")}
        assert words
        assert words <= {"locked", "out", "of", "my", "account", "email"}


def test_top_words_are_listed_for_each_label():
    actual = top_words(get_shared_router(), ["password invoice crashes the"], most=1)
    assert actual == {"account": ("password",), "billing": ("invoice",), "technical": ("crashes",)}
