"""From an automatic mark to a final one: the late penalty, then the instructor's overrides."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from triage_common.errors import UserError
from triage_common.options import format_option
from triagelab.grading.collection.owners import Learner
from triagelab.grading.spreadsheets import (
    normalize_id,
    normalize_name,
    parse_number,
    read_spreadsheet,
)

OVERRIDES_FILE = "overrides.csv"
OVERRIDE_COLUMNS = ("name", "id", "mark", "late", "comment")
EXCUSED = "EX"
type _LearnerIndex = dict[str | tuple[str, ...], list[Learner]]
_BOOLEANS = {
    "": None,
    "yes": True,
    "y": True,
    "true": True,
    "no": False,
    "n": False,
    "false": False,
}


@dataclass(frozen=True)
class AutomaticMark:
    """`mark` is out of 100, or None where a person must decide.

    `is_absent` marks someone who is not in the export, and is listed only for their override.
    """

    learner: Learner
    mark: float | None
    is_late: bool = False
    is_absent: bool = False


@dataclass(frozen=True)
class FinalMark:
    """`adjustment` says why `mark` is not the automatic one, if it is not."""

    learner: Learner
    mark: float | None
    is_late: bool = False
    is_excused: bool = False
    adjustment: str = ""
    comment: str = ""

    def __str__(self) -> str:
        return EXCUSED if self.is_excused else "" if self.mark is None else f"{self.mark:.1f}"


@dataclass(frozen=True)
class Override:
    mark: float | None = None
    is_excused: bool = False
    is_late: bool | None = None
    comment: str = ""


def read_overrides(directory: Path, learners: Sequence[Learner]) -> dict[Learner, Override]:
    """Return the rows of `directory`'s overrides file. Each must name exactly one of `learners`."""
    if not (path := directory / OVERRIDES_FILE).exists():
        return {}
    spreadsheet = read_spreadsheet(path)
    if not (table := spreadsheet.rows):
        return {}
    header = [cell.strip().lower() for cell in table[0]]
    if not {"name", "id"} & {*header} or not {*OVERRIDE_COLUMNS[2:]} & {*header}:
        raise UserError(f"{path} has no header.", f"Begin it with: {','.join(OVERRIDE_COLUMNS)}")
    for index, name in enumerate(header):
        is_usable = name in OVERRIDE_COLUMNS and name not in header[:index]
        if not is_usable and any(row[index].strip() for row in table[1:]):
            raise UserError(
                f"{path} has an unknown or repeated column: {name or f'number {index + 1}'}.",
                f"Use each of these at most once: {', '.join(OVERRIDE_COLUMNS)}.",
            )
    learner_index = _index_learners(learners)
    overrides: dict[Learner, Override] = {}
    for row_number, cells in zip(spreadsheet.row_numbers[1:], table[1:], strict=True):
        location = f"{path}, row {row_number}"
        if any(map(str.strip, cells[len(header) :])):
            raise UserError(
                f"{location} has too many cells.", "Put quotes around a cell with a comma."
            )
        pairs = zip(header, map(str.strip, cells), strict=False)
        row = {name: cell for name, cell in pairs if cell}
        learner_id = normalize_id(row.get("id", ""))
        learner = _find_learner(location, row.get("name", ""), learner_id, learner_index)
        if learner in overrides:
            raise UserError(f"{location} repeats {learner}.", "Keep one row for each learner.")
        overrides[learner] = _parse_override(location, row)
    return overrides


def adjust_mark(
    automatic: AutomaticMark, override: Override | None, late_penalty: float
) -> FinalMark:
    """Return the final mark. An override's mark is final, so no penalty applies to it.

    Args:
        automatic: What the cases gave.
        override: The instructor's row for this learner.
        late_penalty: The percentage of the mark that a late submission loses.
    """
    override = override or Override()
    is_late = automatic.is_late if override.is_late is None else override.is_late
    mark, adjustment = automatic.mark, ""
    if override.is_excused:
        mark, adjustment = None, "excused by the instructor"
    elif override.mark is not None:
        mark, adjustment = override.mark, "set by the instructor"
    elif mark and is_late and late_penalty:
        mark = round(mark * (1 - late_penalty / 100), 1)
        adjustment = f"less {late_penalty:g}% for lateness"
    return FinalMark(
        automatic.learner, mark, is_late, override.is_excused, adjustment, override.comment
    )


def _index_learners(learners: Sequence[Learner]) -> _LearnerIndex:
    index: _LearnerIndex = {}
    for learner in learners:
        for key in (learner.id, normalize_name(learner.name)):
            index.setdefault(key, []).append(learner)
    return index


def _find_learner(location: str, name: str, learner_id: str, index: _LearnerIndex) -> Learner:
    key = learner_id if learner_id and not name else normalize_name(name)
    matches = [each for each in index.get(key, ()) if learner_id in ("", each.id)]
    # The gradebook puts an apostrophe before a name that a spreadsheet would run.
    matches = [each for each in matches if each.name in (name, name.removeprefix("'"))] or matches
    if len(matches) != 1:
        problem = "several learners" if matches else "no learner"
        raise UserError(
            f"{location}: {Learner(name, learner_id)} matches {problem}.",
            "Copy the name and id from gradebook.csv or, for someone who handed in nothing, "
            f"from the {format_option('roster')} file, and run `grade` with that file again.",
        )
    return matches[0]


def _parse_override(location: str, row: Mapping[str, str]) -> Override:
    text, late = row.get("mark", ""), row.get("late", "").lower()
    mark, is_excused = parse_number(text.removesuffix("%").strip()), text.upper() == EXCUSED
    if text and not is_excused and (mark is None or mark > 100):
        raise UserError(
            f"{location}: mark is {text!r}.", f"Use a number from 0 to 100, or {EXCUSED}."
        )
    if late not in _BOOLEANS:
        raise UserError(f"{location}: late is {late!r}.", "Use yes or no, or leave it empty.")
    mark = None if mark is None else round(mark, 1)
    return Override(mark, is_excused, _BOOLEANS[late], row.get("comment", ""))
