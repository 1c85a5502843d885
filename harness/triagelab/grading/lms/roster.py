"""Read a Canvas gradebook export or a Moodle grading worksheet, and fill in one column."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from triage_common.errors import UserError
from triage_common.formatting import format_list
from triage_common.options import format_option
from triagelab.grading.adjustments import EXCUSED, FinalMark
from triagelab.grading.collection.owners import System
from triagelab.grading.spreadsheets import Spreadsheet, normalize_id, parse_number, read_spreadsheet

_CANVAS_ASSIGNMENT = re.compile(r"(?P<title>.*\S)\s*\((?P<id>[0-9]+)\)", re.DOTALL)
_MOODLE_IDENTIFIER = re.compile(r"\D+([0-9]+)")
_GROUP_SEPARATOR = re.compile(r"(?<=[0-9])[.,\s](?=[0-9]{3}[.,][0-9])")


class AmbiguousAssignmentError(UserError):
    """The gradebook has several assignments, whose headers are `choices`."""

    def __init__(self, path: Path, choices: Sequence[str]) -> None:
        super().__init__(
            f"{path} has several assignments: {format_list(choices, 30)}.",
            f"Choose one, as in {format_option('assignment', choices[0])}.",
        )
        self.choices = choices


@dataclass(frozen=True)
class RosterRow:
    """One person. `aliases` are the other cells that may name them, such as a login or a group."""

    row_index: int
    id: str
    name: str
    aliases: Sequence[str]

    def __str__(self) -> str:
        return f"{self.name} ({self.id})"


@dataclass(frozen=True)
class Roster:
    system: System
    spreadsheet: Spreadsheet
    rows: Sequence[RosterRow]
    grade_column: int
    points: float
    decimal_separator: str

    def fill(self, marks: Mapping[int, FinalMark]) -> bytes:
        """Return the file with `marks`, keyed by row index, scaled to the assignment's points.

        Every other cell is unchanged. So is the mark of someone who is excused or has no mark,
        because Canvas erases a mark when it imports a blank.
        """
        table = [list(row) for row in self.spreadsheet.rows]
        for row_index, final in marks.items():
            row = table[row_index]
            if final.is_excused and self.system == System.CANVAS:
                row[self.grade_column] = EXCUSED
            elif final.mark is not None and row[self.grade_column].strip().upper() != EXCUSED:
                scaled = f"{final.mark * self.points / 100:.2f}"
                row[self.grade_column] = scaled.replace(".", self.decimal_separator)
        return self.spreadsheet.encode(table)


def read_roster(path: Path, assignment: str | None = None) -> Roster:
    """Return the roster in `path`. `assignment` is a Canvas column's header, title or id."""
    spreadsheet = read_spreadsheet(path)
    header, *rows = [[cell.strip() for cell in row] for row in spreadsheet.rows] or [[]]
    if "ID" in header[1:3] and "Section" in header:
        return _read_canvas(spreadsheet, header, rows, assignment)
    if rows and len(header) > 3 and all(_MOODLE_IDENTIFIER.fullmatch(row[0]) for row in rows):
        return _read_moodle(spreadsheet, header, rows)
    raise UserError(
        f"{path} is neither a Canvas gradebook export nor a Moodle grading worksheet.",
        "Download it again, and leave its header and first columns as they are.",
    )


def _read_canvas(
    spreadsheet: Spreadsheet,
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    assignment: str | None,
) -> Roster:
    id_column, section_column = header.index("ID"), header.index("Section")
    column = _choose_canvas_column(spreadsheet.path, header, section_column, assignment)
    # The rows for posting policy and for points have no id, and only the latter holds numbers.
    cells = (row[column] for row in rows if not row[id_column])
    points_cell = next((cell for cell in cells if _parse_points(cell)), "")
    people = [
        RosterRow(
            index,
            normalize_id(row[id_column]),
            ", ".join(row[:id_column]),
            row[id_column:section_column],
        )
        for index, row in enumerate(rows, 1)
        if row[id_column]
    ]
    return _build_roster(System.CANVAS, spreadsheet, people, column, points_cell)


def _choose_canvas_column(
    path: Path, header: Sequence[str], section_column: int, assignment: str | None
) -> int:
    matches = {
        index: match
        for index, cell in enumerate(header)
        if index > section_column and (match := _CANVAS_ASSIGNMENT.fullmatch(cell))
    }
    columns = [
        index
        for index, match in matches.items()
        if assignment is None
        or assignment.strip().casefold() in map(str.casefold, match.group(0, "title", "id"))
    ]
    if not columns:
        raise UserError(
            f"{path} has no assignment{f' called {assignment}' if assignment else ''}.",
            f"Choose from: {format_list((header[index] for index in matches), 30)}."
            if matches
            else "Create and publish the assignment in Canvas, then export the gradebook again.",
        )
    if len(columns) > 1:
        raise AmbiguousAssignmentError(path, [header[index] for index in columns])
    return columns[0]


def _read_moodle(
    spreadsheet: Spreadsheet, header: Sequence[str], rows: Sequence[Sequence[str]]
) -> Roster:
    # Headers are localised. The grade precedes the maximum: the last column that is one number.
    grade_columns = [
        index - 1
        for index in range(2, len(header))
        if len({row[index] for row in rows}) == 1
        and _parse_points(rows[0][index])
        and all(not row[index - 1] or _parse_points(row[index - 1]) is not None for row in rows)
    ]
    column = header.index("Grade") if "Grade" in header[:-1] else max(grade_columns, default=-1)
    people = [
        RosterRow(index, re.findall("[0-9]+", row[0])[-1], row[1], row[2:column])
        for index, row in enumerate(rows, 1)
    ]
    return _build_roster(System.MOODLE, spreadsheet, people, column, rows[0][column + 1])


def _parse_points(cell: str) -> float | None:
    """Return a number that may have its thousands grouped, as in 1,000.00."""
    return parse_number(_GROUP_SEPARATOR.sub("", cell))


def _build_roster(
    system: System, spreadsheet: Spreadsheet, people: Sequence[RosterRow], column: int, points: str
) -> Roster:
    if not (maximum := _parse_points(points)):
        raise UserError(
            f"{spreadsheet.path} gives the assignment no points to scale the marks to.",
            "Set it to be graded in points, above 0, then download the file again.",
        )
    uses_comma = points.rfind(",") > points.rfind(".") or (
        "." not in points and spreadsheet.delimiter == ";"
    )
    return Roster(system, spreadsheet, people, column, maximum, "," if uses_comma else ".")
