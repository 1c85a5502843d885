import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from triage_common.archives import unpack_tree
from triage_common.errors import UserError
from triagelab.grading.adjustments import FinalMark
from triagelab.grading.collection.owners import Learner, System
from triagelab.grading.collection.submissions import Submission
from triagelab.grading.lms.feedback import build_feedback_zip
from triagelab.grading.lms.matching import match_roster
from triagelab.grading.lms.roster import AmbiguousAssignmentError, read_roster

CANVAS = """\
Student,ID,SIS Login ID,Section,Quiz (76),Audit (77),Current Score
,,,,,Manual Posting,
    Points Possible,,,,5.00,20.00,(read only)
"Lovelace, Ada",101,ada,A,4.00,,80.00
"O'Neil, Bob",102,bob,A,EX,7.00,
"Li, Wei",103,wli1,B,,EX,
"Li, Wei",104,wli2,B,,3.00,
"""
MOODLE = """\
Identifier,Full name,Status,Group,Grade,Maximum Grade,Last modified (grade),Feedback comments
Participant 7,Ada Lovelace,Submitted,Red,,10.00,-,Keep this
Participant 8,Bob O'Neil,Submitted,Red,2.00,10.00,-,
Participant 9,Cy Young,Submitted,Blue,,10.00,-,
"""


@pytest.fixture
def load_roster(tmp_path):
    def read_text(text, assignment=None):
        (tmp_path / "roster.csv").write_bytes(text.encode())
        return read_roster(tmp_path / "roster.csv", assignment)

    return read_text


def fill_marks(roster, marks):
    finals = [FinalMark(learner, mark) for learner, mark in marks.items()]
    return match_roster(roster, [*marks]).fill_roster(finals).decode()


def test_canvas_marks_are_scaled_and_never_erase_a_mark_or_excuse(load_roster):
    marks = {"101": 73.9, "102": None, "103": 50, "999": 10}
    marks = {Learner("name", user, System.CANVAS): mark for user, mark in marks.items()}
    roster = load_roster(CANVAS, "audit")
    assert fill_marks(roster, marks) == CANVAS.replace("4.00,,", "4.00,14.78,")
    match = match_roster(roster, [*marks])
    assert [each.id for each in match.unmatched_learners] == ["999"]
    assert [row.id for row in match.absent_rows] == ["104"]


def test_canvas_assignment_is_required_only_among_several(load_roster):
    with pytest.raises(AmbiguousAssignmentError) as error:
        load_roster(CANVAS)
    assert error.value.choices == ["Quiz (76)", "Audit (77)"]
    assert {load_roster(CANVAS, name).grade_column for name in ("77", "Audit (77)")} == {5}
    assert load_roster(CANVAS.replace("Quiz (76)", "Notes")).points == 20


@pytest.mark.parametrize(
    ("header", "row", "expected_cell"),
    [
        (
            "\ufeffLastName;FirstName;ID;Section;A (1)\r\nPoints;;;;20,00\r\n",
            "L;A;101;S;{}\r\n",
            "10,00",
        ),
        ('Student,ID,Section,A (1)\nPoints,,,"1,000.00"\n', "A,101,S,{}\n", "500.00"),
        ("Student;ID;Section;A (1)\nPoints;;;1.000,00\n", "A;101;S;{}\n", "500,00"),
        ("ID,Name,Nr,Status,Note,Max,Geändert\n", 'Teilnehmer/in101,A,5,x,{},"8,00",-\n', '"4,00"'),
        ("Id,Nom,Statut,Note,Max,Modifié\n", "Participant 101,A,x,{},20,-\n", "10.00"),
        ("Identifier,Status,Grade,Maximum Grade\n", "Participant 101,x,{},5.00\n", "2.50"),
    ],
)
def test_roster_keeps_its_dialect(load_roster, header, row, expected_cell):
    roster = load_roster(header + row.format(""))
    learner = Learner(
        "Participant" if header.startswith("Identifier") else "A", "101", roster.system
    )
    assert fill_marks(roster, {learner: 50}) == header + row.format(expected_cell)


@pytest.mark.parametrize(
    ("text", "expected_cause"),
    [
        ("", "neither"),
        ("name,mark\nada,1\n", "neither"),
        ("name\nada 1\n", "neither"),
        ("Student,ID,Section\n", "no assignment"),
        ("Student,ID,Section,A (1)\nPoints,,,0.00\n", "no points"),
        ("Identifier,Name,Grade,Scale\nParticipant 1,A,,Pass\n", "no points"),
        ('Student,ID,Section\n"A,1,S\n', "quotes"),
    ],
)
def test_unusable_roster_names_its_cause(load_roster, text, expected_cause):
    with pytest.raises(UserError, match=expected_cause):
        load_roster(text)


def test_plain_names_match_only_when_unique(load_roster):
    learners = [Learner(name) for name in ("ada_lovelace", "bob-oneil", "Wei Li", "wli2", "cy")]
    match = match_roster(load_roster(CANVAS, "77"), learners)
    actual = {learner.name: rows[0].id for learner, rows in match.rows.items()}
    assert actual == {"ada_lovelace": "101", "bob-oneil": "102", "wli2": "104"}
    assert not match_roster(match.roster, [Learner("ada"), Learner("Ada Lovelace")]).rows


def test_moodle_group_number_is_not_taken_for_a_participant(load_roster):
    roster, group = load_roster(MOODLE), Learner("Red", "9", System.MOODLE)
    expected = MOODLE.replace("Red,,", "Red,5.00,").replace("2.00", "5.00")
    assert fill_marks(roster, {group: 50}) == expected
    assert not build_feedback_zip([(Submission(group), "", "")], match_roster(roster, [group]))


def test_moodle_feedback_needs_a_roster_that_confirms_the_participant(load_roster):
    learner = Learner("Bob ONeil", "8", System.MOODLE)
    feedback = [(Submission(learner), "html", "text")]
    assert not build_feedback_zip(feedback, None)
    archive = build_feedback_zip(feedback, match_roster(load_roster(MOODLE), [learner]))
    assert unpack_tree(archive) == {"Bob ONeil_8_assignsubmission_file/feedback.html": b"html"}


@pytest.mark.parametrize("name", ["ada", "team_1", "42"])
def test_canvas_feedback_name_has_the_ids_as_its_first_numbers(name):
    submission = Submission(Learner(name, "101", System.CANVAS), attachment=(9001, "3_linked.js"))
    ((path, content),) = unpack_tree(
        build_feedback_zip([(submission, "html", "text")], None)
    ).items()
    parts = path.split("_")
    assert [part for part in parts if part.isdecimal()] == ["101", "9001"]
    assert not parts[-1].startswith("link")
    assert content == b"text"


CELLS = st.text(alphabet='aé =,;"\n\t1', max_size=5)


@given(
    system=st.sampled_from([System.CANVAS, System.MOODLE]),
    delimiter=st.sampled_from(",;"),
    people=st.dictionaries(
        st.integers(1, 12), st.tuples(st.sampled_from(["Ada", "Bob", "Cy"]), CELLS), min_size=1
    ),
    submitted_ids=st.sets(st.integers(1, 12)),
)
def test_everyone_gets_only_their_own_mark_and_other_cells_are_unchanged(
    tmp_path_factory, system, delimiter, people, submitted_ids
):
    def build_table(marks):
        if system == System.CANVAS:
            table = [
                ["Student", "ID", "Section", "A (1)", "Notes"],
                ["Points", "", "", "100.00", ""],
            ]
            return table + [
                [n, str(i), "S", marks.get(i, "0.50"), c] for i, (n, c) in people.items()
            ]
        return [["Identifier", "Full name", "Grade", "Maximum Grade", "Comments"]] + [
            [f"Participant {i}", n, marks.get(i, "0.50"), "100.00", c]
            for i, (n, c) in people.items()
        ]

    path = tmp_path_factory.getbasetemp() / "roster.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(build_table({}))
    marks = {Learner(people.get(i, ["Ada"])[0], str(i), system): i for i in submitted_ids}
    text = fill_marks(read_roster(path), marks)
    actual = [*csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)]
    assert actual == build_table({user: f"{user}.00" for user in submitted_ids})


def test_canvas_id_that_was_saved_as_a_float_matches(load_roster):
    roster = load_roster(CANVAS.replace(",101,", ",101.0,"), "Audit")
    assert ",ada,A,4.00,10.00," in fill_marks(roster, {Learner("x", "101", System.CANVAS): 50})
