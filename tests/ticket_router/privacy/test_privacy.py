import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ticket_router.privacy import kinds, mask, version1

ANNOTATION = re.compile(r"\{\{(\w+)\|(.*?)\}\}")


def read_examples(name):
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


@pytest.mark.parametrize("example", read_examples("development.txt"))
def test_development_example_is_masked_exactly(example):
    text = ANNOTATION.sub(r"\2", example)
    assert mask(text) == ANNOTATION.sub(r"<\1>", example)
    assert set(kinds(text)) == {kind for kind, _ in ANNOTATION.findall(example)}


def test_held_out_precision_and_recall():
    correct_count = predicted_count = annotated_count = 0
    for example in read_examples("held_out.txt"):
        masked = mask(ANNOTATION.sub(r"\2", example))
        predicted_count += len(re.findall("<email>|<phone>|<card>", masked))
        for kind, value in ANNOTATION.findall(example):
            annotated_count += 1
            # Correct only if no three consecutive letters or digits of the value are left.
            context = ANNOTATION.sub(r"<\1>", example)
            trigrams = re.findall(r"(?=(\w{3}))", value)
            is_removed = all(masked.count(part) <= context.count(part) for part in trigrams)
            correct_count += f"<{kind}>" in masked and is_removed
    print(f"{correct_count=} {predicted_count=} {annotated_count=}")  # For docs/auditing.md.
    assert correct_count / predicted_count >= 0.9
    assert correct_count / annotated_count >= 0.9


def test_kinds_ignores_literal_placeholder():
    assert kinds("<phone> a@example.com 4111111111111111") == ("email", "card")


@pytest.mark.parametrize(
    ("column", "cell", "expected"),
    [
        ("Mobile", "5550101", "<phone>"),
        ("customer_phone2", "22345678", "<phone>"),
        ("order_id", "4155550134", "4155550134"),
        ("Ticket", "4155550134", "4155550134"),
        ("Ticket", "4155550134 is best", "<phone> is best"),
        ("id", "ana@example.com", "<email>"),
    ],
)
def test_column_name_is_context(column, cell, expected):
    assert mask(cell, column=column) == expected


@given(st.integers(2 * 10**15, 7 * 10**15 - 1).map(str), st.sampled_from(["", " ", "-", "%20"]))
def test_named_card_is_masked_regardless_of_checksum(digits, separator):
    card = separator.join(digits[index : index + 4] for index in range(0, 16, 4))
    assert mask(f"My card is {card}, thanks") == "My card is <card>, thanks"


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from([*"0415 -.(+@%é５\u200b", "%40", "%2540", "&#64;", "a.com", "call "]))
)
def test_text_outside_placeholders_is_unchanged(tokens):
    text = "".join(tokens)
    unmasked_parts = re.split("<email>|<phone>|<card>", mask(text))
    assert re.fullmatch(".+".join(map(re.escape, unmasked_parts)), text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("https://example.com/issues/1234567890", "https://example.com/issues/<phone>"),
        ("ana%40example.com, Ticket: 415-555-0134", "ana%40example.com, Ticket: 415-555-0134"),
        ("ana@example.com 4111 1111 1111 1111 12/26", "<email> <card>"),
        ("order 12345678901, call 5550101", "order 12345678901, call <phone>"),
    ],
)
def test_version1_rules_are_unchanged(text, expected):
    assert version1.mask(text) == expected
