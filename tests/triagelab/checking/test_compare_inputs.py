"""What the ports are given when `compare` reads a user's files."""

from unittest.mock import Mock

import pytest

from small_course import COURSE
from ticket_router.reading import ReadOptions
from triagelab.checking.compare import compare_ports
from triagelab.course.exercises import load_exercise

TRAIN = "text,label\nrefund,billing\n"


@pytest.fixture
def get_last_input(tmp_path):
    def get_last_input(exercise_name, contents, **options):
        paths = [tmp_path / f"{index}.csv" for index in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode())
        runner = Mock(**{"run_all.side_effect": InterruptedError})
        exercise = load_exercise(COURSE, exercise_name)
        with pytest.raises(InterruptedError):
            compare_ports(exercise, paths, (), runner, ReadOptions(**options))
        (job,) = runner.run_all.call_args.args[1]
        return job.files["input.csv"].decode()

    return get_last_input


@pytest.mark.parametrize(
    ("exercise_name", "contents", "expected"),
    [
        ("split", [f"{TRAIN},\n \n"], TRAIN),
        ("classify", [TRAIN, "March\nID;Body\n7;a, b\n;\n"], 'ticket_id,text\n7,"a, b"\n'),
        ("route", ["model", "id\ttext\n7\thi\n"], "ticket_id,text\n7,hi\n"),
        ("route", ["model", "id,text\n7,hi\n,\n"], "ticket_id,text\n7,hi\n"),
        ("metrics", ["Queue;Prediction\n'@a;'@a\n;b\n"], "label,prediction\n@a,@a\n,b\n"),
        ("metrics", ["label,prediction\n['a'],['a']\n"], "label,prediction\na,a\n"),
    ],
)
def test_export_is_converted(get_last_input, exercise_name, contents, expected):
    assert get_last_input(exercise_name, contents) == expected


@pytest.mark.parametrize(
    ("exercise_name", "contents"),
    [
        ("audit", [f"{TRAIN},\r\n"]),
        ("split", [f"\ufeff{TRAIN}"]),
        ("classify", [TRAIN, '\ufeffID,Text\r\n7,"hi"\r\n']),
        ("metrics", ["id,text,label,prediction\r\n1,hi,a,b\r\n"]),
    ],
)
def test_file_in_the_ports_format_is_unchanged(get_last_input, exercise_name, contents):
    assert get_last_input(exercise_name, contents) == contents[-1]


def test_label_column_applies_only_to_the_labelled_input(get_last_input):
    contents = ["notes,area\nrefund,billing\n", "notes\nhi\n"]
    options = {"text_column": "notes", "label_column": "area"}
    assert get_last_input("classify", contents, **options) == "text\nhi\n"
