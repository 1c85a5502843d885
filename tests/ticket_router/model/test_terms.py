from zlib import crc32

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ticket_router.model import vocabulary
from ticket_router.model.terms import BLOCK_SIZE, extract_terms, split_words


@given(st.text(st.characters(max_codepoint=127)))
def test_ascii_fast_path_matches_pattern(text):
    assert [*split_words(text), "é"] == split_words(f"{text} é")


def test_vocabulary_is_the_same_from_sorting_and_from_a_table(monkeypatch):
    terms = extract_terms(["card not arrived", "my card has not arrived", ""])
    from_sorting = vocabulary.Vocabulary.fit(terms)
    monkeypatch.setattr(vocabulary, "MAX_SORTED_TERMS", 0)
    from_table = vocabulary.Vocabulary.fit(terms)
    assert from_table.get_word_counts(["card", "my", "lost"]).tolist() == [2, 1, 0]
    assert np.array_equal(from_sorting.columns, from_table.columns)
    assert np.array_equal(from_sorting.document_counts, from_table.document_counts)


def test_unspaced_scripts_are_split_by_character():
    assert split_words("Straße नहीं 退款 👍🏽ok")[:5] == ["strasse", "नहीं", "退", "款", "👍"]


@given(st.lists(st.text("abé退 ", max_size=12), max_size=4))
def test_words_and_ngrams_match_a_direct_computation(texts):
    matrix = extract_terms(texts)
    for row, text in enumerate(texts):
        columns = matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]].tolist()
        padded = [f" {word} " for word in split_words(text)]
        ngrams = [w[i : i + n] for w in padded for n in (2, 3, 4) for i in range(len(w) - n + 1)]
        for block, terms in [(0, split_words(text)), (2, ngrams)]:
            actual = [column % BLOCK_SIZE for column in columns if column // BLOCK_SIZE == block]
            assert sorted(actual) == sorted({crc32(term.encode()) % BLOCK_SIZE for term in terms})
