"""Read a CSV file that a spreadsheet or a gradebook saved, and write it back in its dialect."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from triage_common.errors import UserError
from triagelab.execution.model import MEGABYTE

MAX_BYTES = 50 * MEGABYTE
_NUMBER = re.compile(r"[0-9]+(?:[.,][0-9]+)?")
_DELIMITERS = ",;\t"


@dataclass(frozen=True)
class Spreadsheet:
    """`row_numbers` has the number that a spreadsheet program shows for each of `rows`."""

    path: Path
    rows: Sequence[Sequence[str]]
    row_numbers: Sequence[int]
    delimiter: str
    line_ending: str
    has_bom: bool

    def encode(self, rows: Iterable[Sequence[str]]) -> bytes:
        """Return `rows` as CSV in this file's dialect."""
        buffer = io.StringIO()
        csv.writer(buffer, delimiter=self.delimiter, lineterminator=self.line_ending).writerows(
            rows
        )
        return buffer.getvalue().encode("utf-8-sig" if self.has_bom else "utf-8")


def read_spreadsheet(path: Path) -> Spreadsheet:
    """Return the non-blank rows of a UTF-8 CSV file, each at least as long as the first."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise UserError(f"{path} is larger than {MAX_BYTES // MEGABYTE} MB.", "Check its name.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not a UTF-8 CSV file.", 'Save it as "CSV UTF-8".') from error
    text = re.sub(r"\Asep=.\r?\n", "", text)
    header_line = re.sub(r'"[^"]*"', "", text).lstrip().partition("\n")[0]
    delimiter = max(_DELIMITERS, key=header_line.count)
    try:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
        numbered = {number: row for number, row in enumerate(reader, 1) if "".join(row).strip()}
    except csv.Error as error:
        raise UserError(f"{path}, line {reader.line_num}: {error}.", "Check its quotes.") from error
    rows = [*numbered.values()]
    padded_rows = [row + [""] * (len(rows[0]) - len(row)) for row in rows]
    line_ending = "\r\n" if header_line.endswith("\r") else "\n"
    has_bom = content.startswith(codecs.BOM_UTF8)
    return Spreadsheet(path, padded_rows, [*numbered], delimiter, line_ending, has_bom)


def parse_number(cell: str) -> float | None:
    """Return a number from 0 up, written with a decimal point or comma, or else None."""
    cell = unicodedata.normalize("NFKC", cell)  # East Asian input methods type full-width digits.
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell.strip()) else None


def normalize_id(cell: str) -> str:
    """Return an id without the ".0" that pandas adds to integers in a column with blank cells."""
    return re.sub(r"\A([0-9]+)[.,]0+\Z", r"\1", cell)


def normalize_name(name: str) -> tuple[str, ...]:
    """Return a name's words in any order and case, so that "Lovelace, Ada" is "ada_lovelace"."""
    text = unicodedata.normalize("NFC", name).casefold()
    return tuple(sorted(re.findall(r"[^\s,._-]+", re.sub("['\u2019]", "", text))))
