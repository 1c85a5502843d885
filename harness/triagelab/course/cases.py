"""A case is a TOML file that says what it tests, and beside it the input files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from triage_common.errors import UserError
from triage_common.records import RecordError, convert_record, read_toml
from triagelab.course.exercises import Exercise
from triagelab.execution.model import Job


class _CaseManifest(Struct, frozen=True, forbid_unknown_fields=True):
    rule: str
    hint: str
    section: str = ""
    step: str = ""
    lesson: int | str = ""
    arguments: tuple[str, ...] | None = None
    inputs: dict[str, str] = {}


@dataclass(frozen=True)
class Case:
    """One run of a program, with the rule that it tests. `id` is TIER/NAME.

    `step` is the last of the learner's steps that must be written for the case to pass.
    """

    id: str
    job: Job
    rule: str
    hint: str = ""
    section: str = ""
    step: str = ""
    lesson: int | str = ""

    @property
    def tier(self) -> str:
        return self.id.partition("/")[0]


def load_cases(exercise: Exercise) -> list[Case]:
    """Return every case, tier by tier. Tiers that exercise.toml does not list come last."""
    paths = set(exercise.cases.glob("[!.]*/[!.]*"))
    manifests = {path for path in paths if path.suffix == ".toml"}
    inputs = {path for toml in manifests for path in get_input_paths(exercise, toml).values()}
    suffixes = {Path(name).suffix for name in exercise.input_files}
    if strays := sorted(path for path in paths - inputs if path.suffix in suffixes):
        raise RecordError(
            f"{strays[0]} belongs to no case.", f"Add {strays[0].with_suffix('.toml').name}."
        )
    if not manifests:
        raise UserError(f"There are no cases in {exercise.cases}.", "Add TIER/NAME.toml there.")
    tiers = [*exercise.manifest.tiers]
    cases = (_read_case(exercise, path) for path in manifests)
    return sorted(cases, key=lambda case: ([*tiers, case.tier].index(case.tier), case.id))


def get_input_paths(exercise: Exercise, path: Path) -> dict[str, Path]:
    """Return where each input of the case NAME.toml at `path` is stored.

    The last input is NAME with that input's suffix. Each other is NAME, a dot and its file name.
    """
    names = exercise.input_files
    return {
        name: path.with_name(path.stem + (Path(name).suffix if name == names[-1] else f".{name}"))
        for name in names
    }


def filter_cases(cases: Sequence[Case], names: Sequence[str], tiers: Sequence[str]) -> list[Case]:
    """Return the cases that are in `names`, as TIER/NAME or NAME, or in `tiers`."""
    if not names and not tiers:
        return [*cases]
    return [
        case
        for case in cases
        if case.tier in tiers or case.id in names or case.id.partition("/")[2] in names
    ]


def rank_cases(exercise: Exercise, cases: Sequence[Case]) -> dict[str, int]:
    """Return each case's index, by id, in the order in which a learner is shown failures.

    That is the earliest step of `exercise`, then the easiest tier, then the shortest input.
    """
    steps = [*exercise.manifest.learner_steps, ""]
    tiers = [*dict.fromkeys(case.tier for case in cases)]
    ranked = sorted(cases, key=lambda c: (steps.index(c.step), tiers.index(c.tier), c.job.size))
    return {case.id: index for index, case in enumerate(ranked)}


def _read_case(exercise: Exercise, path: Path) -> Case:
    table = dict(read_toml(path))
    key = exercise.manifest.trailing_arguments
    trailing = convert_record({key: table.pop(key, [])}, dict[str, list[str]], path)[key]
    manifest = convert_record(table, _CaseManifest, path)
    for field, values, allowed in (
        ("inputs", manifest.inputs, exercise.input_files),
        ("step", filter(None, [manifest.step]), exercise.manifest.learner_steps),
    ):
        if unknown := [value for value in values if value not in allowed]:
            raise RecordError(
                f"{path}: {field} has {unknown[0]!r}.", f"Choose from: {', '.join(allowed)}."
            )
    input_paths = get_input_paths(exercise, path)
    input_paths |= {name: exercise.directory / shared for name, shared in manifest.inputs.items()}
    try:
        files = {name: input_path.read_bytes() for name, input_path in input_paths.items()}
    except FileNotFoundError as error:
        raise RecordError(f"{path} has no input {error.filename}.", "Add that file.") from error
    default_arguments = (*exercise.input_files, *trailing)
    return Case(
        f"{path.parent.name}/{path.stem}",
        Job(default_arguments if manifest.arguments is None else manifest.arguments, files),
        manifest.rule,
        manifest.hint,
        manifest.section,
        manifest.step,
        manifest.lesson or exercise.manifest.lesson,
    )
