"""A copy for students: starters, specs, public cases and expected outputs.

Files are chosen by an allow list, so an instructor's own notes and keys are left out by default.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from triage_common.files import write_directory
from triage_common.records import read_toml
from triagelab.course import Course
from triagelab.course.cases import get_input_paths, load_cases
from triagelab.course.exercises import Exercise, load_exercises
from triagelab.course.location import FORMAT_VERSION, MANIFEST
from triagelab.course.markers import strip_markers, strip_solutions
from triagelab.course.ports import Port, load_ports, load_reference_port
from triagelab.editions.instructor import GIT_ATTRIBUTES, require_outside
from triagelab.editions.trees import Tree, read_tree
from triagelab.starters.files import build_starter_source, read_support_files, strip_steps

_README = """\
# {title}: student edition

With Triage Lab installed, in this directory:

    triagelab start LANGUAGE my-work --exercise NAME
    triagelab check --port my-work --watch

Keep your work inside this directory, or add `--course` and its path to each command.

| NAME | Exercise | LANGUAGE |
| --- | --- | --- |
{rows}
"""


@dataclass(frozen=True)
class StudentEdition:
    """`revealed_steps` has the solved steps of each supplied exercise. Empty means all of it."""

    exercise_names: Sequence[str]
    revealed_steps: Mapping[str, Sequence[str]]


def write_student_copy(course: Course, names: Sequence[str], directory: Path) -> StudentEdition:
    """Write `course`'s exercises in `names`, or its default, to a new or empty `directory`."""
    require_outside(course, directory)
    all_exercises = load_exercises(course)
    exercises = load_exercises(course, names) if names else all_exercises[:1]
    supplied = {name for exercise in exercises for name in exercise.manifest.supplied}
    revealed = {
        exercise.name: exercise.manifest.library_steps or exercise.manifest.learner_steps
        for exercise in all_exercises
        if exercise.name in supplied
    }
    tree = read_tree(course.root, ["lessons/data/tickets.csv"])
    rows = []
    for exercise in exercises:
        load_reference_port(exercise)
        ports = load_ports(exercise)
        tree |= _read_exercise_files(exercise)
        for port in ports:
            tree |= _read_port_files(port, all_exercises, revealed)
        languages = ", ".join(port.language.name for port in ports)
        rows.append(f"| {exercise.name} | {exercise.manifest.title} | {languages} |")
    title, exercise_names = course.manifest.title, [exercise.name for exercise in exercises]
    manifest = {"format_version": FORMAT_VERSION, "title": title, "student": True}
    tree[MANIFEST] = tomlkit.dumps(manifest | {"exercises": exercise_names}).encode()
    tree["README.md"] = _README.format(title=title, rows="\n".join(rows)).encode()
    write_directory(directory, tree | {".gitattributes": GIT_ATTRIBUTES})
    return StudentEdition(exercise_names, revealed)


def _read_exercise_files(exercise: Exercise) -> Tree:
    paths = [exercise.directory / "exercise.toml", exercise.spec]
    for case in load_cases(exercise):
        manifest_path = exercise.cases / f"{case.id}.toml"
        shared = read_toml(manifest_path).get("inputs", {})
        inputs = get_input_paths(exercise, manifest_path)
        inputs |= {name: exercise.directory / path for name, path in shared.items()}
        paths += [manifest_path, *inputs.values(), exercise.expected / f"{case.id}.txt"]
    return _read_paths(exercise.course, paths)


def _read_port_files(
    port: Port, exercises: Sequence[Exercise], revealed: Mapping[str, Sequence[str]]
) -> Tree:
    course, language = port.exercise.course, port.language
    build_starter_source(port)  # This raises an error if a solution is not marked.
    directory = course.reference / language.name
    names = ["port.toml", "worker", *language.manifest.companions]
    tree = _read_paths(course, [directory / name for name in names])
    exercise_names = {exercise.name for exercise in exercises}
    for module in (port.exercise.name, *port.exercise.manifest.supplied):
        name = language.get_source_name(module)
        source = (directory / name).read_text(encoding="utf-8-sig")
        if module not in exercise_names:
            source = strip_markers(source)
        elif module not in revealed:
            source = strip_solutions(source, name)
        elif revealed[module]:
            source = strip_steps(source, name, revealed[module])
        tree[f"reference/{language.name}/{name}"] = source.encode()
    specs = read_support_files(port).items()
    return tree | {
        f"reference/{name}": content
        for name, content in specs
        if name.endswith(".md") and name != port.exercise.spec.name
    }


def _read_paths(course: Course, paths: Sequence[Path]) -> Tree:
    relative_paths = (os.path.relpath(path, course.root) for path in paths)
    return read_tree(course.root, (Path(path).as_posix() for path in relative_paths))
