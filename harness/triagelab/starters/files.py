"""A starter: the course's solution without its marked solutions, and the files that it needs."""

import re
from collections.abc import Collection
from pathlib import Path

import tomlkit

from triage_common.errors import UserError
from triage_common.files import write_directory
from triagelab.course.exercises import Exercise, load_exercise
from triagelab.course.markers import STEP_MARKER, split_steps, strip_markers, strip_solutions
from triagelab.course.ports import Port

PROJECT_FILE = "triagelab.toml"
"""Records which exercise a learner's directory is for."""
PROJECT_FORMAT_VERSION = 1

_README = """\
# {title}, in {language}

The functions marked TODO in `{source}` are yours to write, and `SPEC.md` has the rules.{supplied}

Write the steps in this order, so that each makes more cases pass: {steps}.

Check it against the cases, again on every save:

    triagelab check --port . --watch

To work on one failure, add `--case TIER/NAME` or `--tier TIER`. Run it on data of your own:

    triagelab run -- {usage}

Both commands run your code in Docker. With no Docker, put `--runtime local` after `check` or `run`,
and the toolchain installs itself. If you have installed {program} {oldest} or later yourself, the
ordinary command works too:

    {command}
"""


def build_starter_source(port: Port) -> str:
    """Return the port's source with its solutions left out.

    Raises:
        UserError: If a step that the learner should write has no solution markers.
    """
    source = port.source.read_text(encoding="utf-8-sig")
    starter = strip_solutions(source, str(port.source))
    if port.exercise.course.manifest.student:
        return starter
    solved = {step.name: step.code for step in split_steps(strip_markers(source))}
    unsolved = {step.name: step.code for step in split_steps(starter)}
    for name in port.exercise.manifest.learner_steps:
        if name not in solved:
            raise UserError(
                f"{port.source} cannot make a starter: step {name} is not marked.",
                f"Put the comment `step: {name}` on a line of its own, above its functions.",
            )
        if solved[name] == unsolved.get(name):
            raise UserError(
                f"{port.source} cannot make a starter: step {name} has no solution markers.",
                "Put the comments `solution: begin` and `solution: end` around the code to omit.",
            )
    if starter == strip_markers(source):
        raise UserError(
            f"{port.source} cannot make a starter: it has no solution markers.",
            "Put the comments `solution: begin` and `solution: end` around the code to omit.",
        )
    return starter


def build_library_files(port: Port) -> dict[str, bytes]:
    """Return the supplied modules. An earlier exercise has only its `library_steps` solved."""
    sources = {name: content.decode() for name, content in port.read_supplied_files().items()}
    course = port.exercise.course
    for module in port.exercise.manifest.supplied:
        is_exercise = (course.exercises / module).is_dir()
        if is_exercise and (steps := load_exercise(course, module).manifest.library_steps):
            name = port.language.get_source_name(module)
            sources[name] = strip_steps(sources[name], name, steps)
    return {name: strip_markers(source).encode() for name, source in sources.items()}


def strip_steps(source: str, file_name: str, kept_steps: Collection[str]) -> str:
    """Return the starter, except that `kept_steps` keep their solutions and markers."""
    markers = list(STEP_MARKER.finditer(source))
    starts = [0, *(marker.start() for marker in markers), len(source)]
    return "".join(
        source[start:end] if step in kept_steps else strip_solutions(source[start:end], file_name)
        for step, start, end in zip(
            ["", *(m[1] for m in markers)], starts, starts[1:], strict=False
        )
    )


def read_support_files(port: Port) -> dict[str, bytes]:
    """Return what lies beside any implementation of `port`: libraries, companions and specs."""
    language = port.language
    paths = [*(language.directory / name for name in language.manifest.companions)]
    project = {"format_version": PROJECT_FORMAT_VERSION, "exercise": port.exercise.name}
    return {
        **build_library_files(port),
        **{path.name: path.read_bytes() for path in paths},
        **_read_specs(port.exercise),
        PROJECT_FILE: tomlkit.dumps(project).encode(),
    }


def build_starter_files(port: Port) -> dict[str, bytes]:
    """Return the starter, its support files and a README, by file name."""
    manifest, toolchain = port.exercise.manifest, port.language.manifest.toolchain
    supplied = ", ".join(f"`{name}`" for name in port.read_supplied_files())
    readme = _README.format(
        title=manifest.title,
        language=port.title,
        source=port.source.name,
        supplied=supplied
        and f"\nCall, but do not edit, {supplied}: the course's copy is used when you are checked."
        "\nAny TODO there belongs to an earlier exercise, and this one does not need it.",
        steps=", ".join(f"`{step}`" for step in manifest.learner_steps) or "top to bottom",
        usage=manifest.usage,
        program=f"`{toolchain.programs[0]}`",
        oldest=toolchain.oldest,
        command=port.command,
    )
    sources = {port.source.name: build_starter_source(port), "README.md": readme}
    return {name: text.encode() for name, text in sources.items()} | read_support_files(port)


def write_starter(port: Port, directory: Path) -> None:
    """Create `directory`, which must be new or empty, with the starter's files."""
    write_directory(directory, build_starter_files(port))


def _read_specs(exercise: Exercise) -> dict[str, bytes]:
    """Return SPEC.md, the shared specs that it names, and each supplied module's as MODULE.md."""
    names = {exercise.spec.resolve(): exercise.spec.name}
    for module in exercise.manifest.supplied:
        name = f"{module.upper()}.md"
        paths = [exercise.course.exercises / module / "SPEC.md", exercise.course.reference / name]
        names |= {path.resolve(): name for path in paths if path.is_file()}
    spec = exercise.spec.read_text("utf-8")
    shared_paths = sorted(exercise.course.reference.glob("*.md"))
    names |= {path.resolve(): path.name for path in shared_paths if path.name in spec}

    def read_spec(path: Path) -> str:
        return re.sub(
            r"(?<=\]\()[\w./-]+\.md",
            lambda link: names.get((path.parent / link[0]).resolve(), link[0]),
            path.read_text("utf-8"),
        )

    return {name: read_spec(path).encode() for path, name in names.items()}
