import re

import pytest

from small_course import COURSE
from tiny_course import SOLUTION, invoke, read_tree
from triagelab.course.exercises import load_exercise, load_exercises
from triagelab.course.markers import split_steps, strip_markers
from triagelab.course.ports import load_ports
from triagelab.starters.files import build_starter_source, read_support_files


def list_solution_lines(port, steps):
    """Return the distinctive lines of these steps that the port's starter does not have."""
    starter = build_starter_source(port)
    codes = (s.code for s in split_steps(strip_markers(port.source.read_text())) if s.name in steps)
    lines = {line.strip() for code in codes for line in code.splitlines()}
    return {line.encode() for line in lines if len(line) > 40 and line not in starter}


def test_default_student_edition_has_no_byte_of_a_solution_note_or_key(tmp_path):
    result = invoke("init", tmp_path, "--student")
    assert "no solution" in result.stdout
    tree = read_tree(tmp_path)
    content = b"\n".join(tree.values())
    assert not [name for name in tree if re.search(r"generators|notes|key\.json|\.zip|\.whl", name)]
    for port in (port for exercise in load_exercises(COURSE) for port in load_ports(exercise)):
        lines = list_solution_lines(port, port.exercise.manifest.learner_steps)
        assert lines
        assert not [line for line in lines if line in content], port.id


def test_later_exercise_reveals_only_the_steps_that_the_command_names(tmp_path):
    result = invoke("init", tmp_path, "--student", "--exercise", "audit", "--exercise", "split")
    audit, split = load_exercise(COURSE, "audit"), load_exercise(COURSE, "split")
    revealed = re.search("helpers: (.*?)\\.", result.stdout)[1].split(", ")
    withheld = {*audit.manifest.learner_steps} - {*revealed}
    assert "audit" in withheld
    content = b"\n".join(read_tree(tmp_path).values())
    for port in load_ports(audit):
        assert not [line for line in list_solution_lines(port, withheld) if line in content]
    for port in load_ports(split):
        library = b"".join(read_support_files(port).values())
        lines = list_solution_lines(port, split.manifest.learner_steps)
        assert not [line for line in lines if line in content and line not in library]


@pytest.mark.integration
@pytest.mark.parametrize("port", load_ports(load_exercise(COURSE, "split")), ids=lambda p: p.id)
def test_solution_passes_with_the_student_editions_helpers(tmp_path, port):
    copy, work = tmp_path / "copy", tmp_path / "work"
    assert invoke("init", copy, "--student", "--exercise", "split").exit_code == 0
    assert invoke("start", port.language.name, work, "--course", copy).exit_code == 0
    (work / port.source.name).write_text(strip_markers(port.source.read_text()))
    options = ["--course", copy, "--runtime", "local", "--tier", "basics"]
    result = invoke("check", "--port", work, *options)
    assert result.exit_code == 0, result.stdout + result.stderr


def test_instructors_own_exercise_is_handed_out_and_checked(tiny_course, tmp_path, monkeypatch):
    (tiny_course.exercises / "scale/cases/easy/marking-notes.md").write_text("secret")
    assert invoke("init", tmp_path / "copy", "--student").exit_code == 0
    content = b"".join(read_tree(tmp_path / "copy").values())
    assert (b"secret" in content, b"float(word)" in content) == (False, False)
    monkeypatch.chdir(tmp_path / "copy")
    assert invoke("start", "python", "work").exit_code == 0
    assert "to do: write count_numbers" in invoke("check", "--port", "work").stdout
    (tmp_path / "copy/work/ticket_scale.py").write_text(SOLUTION)
    assert invoke("check", "--port", "work").exit_code == 0
    for command in (
        ["check"],
        ["expected"],
        ["fuzz", "--port", "work"],
        ["lessons", "serve"],
        ["grade", ".", "--dry-run"],
    ):
        result = invoke(*command)
        assert (result.exit_code, "student edition" in result.stderr) == (2, True), command


def test_supplied_exercise_without_learner_steps_is_revealed_whole(tiny_course, tmp_path):
    assert invoke("exercise", "new", "later").exit_code == 0
    for name, old, new in [
        ("scale", "title =", 'supplied = ["later"]\ntitle ='),
        ("later", "\nlearner_steps =", "\n# learner_steps ="),
    ]:
        path = tiny_course.exercises / name / "exercise.toml"
        path.write_text(path.read_text().replace(old, new, 1))
    assert "helpers: all." in invoke("init", tmp_path / "copy", "--student").stdout
    library = "reference/python/ticket_later.py"
    assert (tmp_path / "copy" / library).read_text() == (tiny_course.root / library).read_text()


def test_unmarked_solution_is_never_handed_out(tiny_course, tmp_path):
    (tiny_course.reference / "python/ticket_scale.py").write_text(strip_markers(SOLUTION))
    assert "no solution markers" in invoke("init", tmp_path / "copy", "--student").stderr
    assert not (tmp_path / "copy").exists()
