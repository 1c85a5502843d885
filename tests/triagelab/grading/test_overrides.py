import pytest

from triage_common.errors import UserError
from triagelab.grading.adjustments import AutomaticMark, Override, adjust_mark, read_overrides
from triagelab.grading.collection.owners import Learner

ADA, LI_1, LI_2 = LEARNERS = Learner("Ada Lovelace", "7"), Learner("li", "8"), Learner("li", "9")


def parse_overrides(directory, text):
    (directory / "overrides.csv").write_text(text, encoding="utf-8")
    return read_overrides(directory, LEARNERS)


def test_rows_name_learners_by_name_or_id(tmp_path):
    text = '\ufeffName;ID;Mark;Late;Comment;\n"lovelace, ada";;８５,5 %;;"a\nb"\n'
    text += ";;;;\n;8;ex\nli;9;;No\n"
    assert parse_overrides(tmp_path, text) == {
        ADA: Override(85.5, comment="a\nb"),
        LI_1: Override(is_excused=True),
        LI_2: Override(is_late=False),
    }


@pytest.mark.parametrize(
    ("text", "expected_cause"),
    [
        ("Ada Lovelace,50\n", "no header"),
        ("name,grade,comment\nli,50,x\n", "column: grade"),
        ("id,mark,mark\n7,1,2\n", "repeated column: mark"),
        ("name,mark\n\n\nli,50\n", "row 4: li matches several"),
        ("name,id,mark\nli,7,50\n", "matches no learner"),
        ("name,id,mark\n,,50\n", "matches no learner"),
        ("id,mark\n7,50\n7,60\n", "repeats"),
        ("id,mark\n7,85,5\n", "too many cells"),
        ("id,late\n7,maybe\n", "late is"),
        *((f"id,mark\n7,{mark}\n", "mark is") for mark in ("101", "-5", "8/10", "nan")),
    ],
)
def test_invalid_overrides_name_the_cause(tmp_path, text, expected_cause):
    with pytest.raises(UserError, match=expected_cause):
        parse_overrides(tmp_path, text)


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        (None, "72.0"),
        (Override(is_late=False), "80.0"),
        (Override(90), "90.0"),
        (Override(0), "0.0"),
        (Override(is_excused=True), "EX"),
    ],
)
def test_override_takes_precedence_over_late_penalty(override, expected):
    assert str(adjust_mark(AutomaticMark(ADA, 80, is_late=True), override, 10)) == expected


def test_id_that_was_saved_as_a_float_matches(tmp_path):
    assert parse_overrides(tmp_path, "id,mark\n7.0,50.0\n") == {ADA: Override(50)}
