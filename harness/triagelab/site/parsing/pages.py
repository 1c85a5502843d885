"""Find the pages, read their front matter and sort them."""

import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from triage_common.errors import UserError
from triage_common.files import is_reserved_name
from triage_common.records import convert_record
from triagelab.course import Course
from triagelab.course.location import MANIFEST, split_lesson_name
from triagelab.site.errors import PageError, SourceLocation

FRONT_MATTER = re.compile(r"\+\+\+ *\n(.*?\n)\+\+\+ *(?:\n|\Z)", re.DOTALL)


class FrontMatter(Struct, frozen=True, forbid_unknown_fields=True):
    """The keys between the +++ lines, which docs/lesson-reference.md describes."""

    title: Annotated[str, Meta(min_length=1)]
    summary: str = ""
    section: str = ""
    layout: Literal["page", "wide", "home"] = "page"
    shortcut: str = ""
    order: int = 100
    minutes: int = 0
    instructor: bool = False
    objectives: tuple[str, ...] = ()
    data: tuple[str, ...] = ()
    instructor_data: tuple[str, ...] = ()


class Page(FrontMatter, frozen=True, kw_only=True):
    """A Markdown file. `number` is None unless it is a lesson."""

    path: Path
    text: str
    body_line: int
    number: int | None

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def url(self) -> str:
        return f"{self.name}.html"

    @property
    def body(self) -> str:
        return self.text.split("\n", self.body_line - 1)[-1]

    def locate(self, snippet: str) -> SourceLocation:
        """Return the first line that contains `snippet`, or else line 1."""
        return _locate(self.path, self.text, snippet)

    def without_body(self) -> Page:
        return structs.replace(self, text="", body_line=0)


@dataclass(frozen=True)
class PageSet:
    """`selected` are built. `lessons` can be linked to, selected or not."""

    selected: list[Page]
    lessons: list[Page]


def load_pages(course: Course, only: Sequence[str] = ()) -> PageSet:
    """Read the pages, in order: those with a negative `order`, the lessons, then the rest.

    Args:
        course: Holds the pages.
        only: Names or numbers of the pages to select. Errors in the others are ignored.
    """
    paths, numbers = course.list_pages(), course.number_lessons()
    if not paths:
        raise UserError(f"{course.lessons} holds no pages.", "Add one: triagelab lessons new TITLE")
    if not only:
        _validate_lesson_order(course, list(numbers))
    selected = {_find_page(course, name) for name in only} or set(paths)
    pages = [read_page(path, numbers.get(path)) for path in sorted(selected)]
    lessons = [page for page in pages if page.number is not None]
    for path in numbers.keys() - selected:
        with suppress(UserError):
            lessons.append(read_page(path, numbers[path]))
    return PageSet(sorted(pages, key=_get_sort_key), sorted(lessons, key=_get_sort_key))


def read_page(path: Path, number: int | None = None) -> Page:
    """Read the file `path`, which opens with TOML between two +++ lines, as lesson `number`."""
    start = SourceLocation(path, 1)
    if re.search(r"""[\s#%&?'"<>]""", path.name):
        raise PageError(start, "This name is not valid in a URL.", "Use letters, digits and -.")
    if is_reserved_name(path.name):
        raise PageError(start, f"Windows cannot store a file called {path.name}.", "Rename it.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        location = start + error.object.count(b"\n", 0, error.start)
        raise PageError(location, "The file is not valid UTF-8.", "Save it as UTF-8.") from None
    if not (match := FRONT_MATTER.match(text)):
        raise PageError(
            start, "The front matter is missing.", 'Start with three lines: +++, title = "...", +++'
        )
    try:
        values = tomllib.loads("\n" + match[1])  # The newline aligns line numbers with the file's.
    except tomllib.TOMLDecodeError as error:
        location = SourceLocation(path, error.lineno)
        raise PageError(location, f"{error}.", 'Write the front matter as key = "value".') from None
    next_step = f"The keys are: {', '.join(FrontMatter.__struct_fields__)}."
    for key, value in values.items():  # One at a time, so that an error has its key's line.
        source = str(_locate(path, text, f"{key} ="))
        convert_record({"title": path.name, key: value}, FrontMatter, source, next_step)
    front_matter = convert_record(values, FrontMatter, str(start), 'Add title = "...".')
    body_line = match[0].count("\n") + 1
    return Page(
        **structs.asdict(front_matter), path=path, text=text, body_line=body_line, number=number
    )


def find_data_files(course: Course, page: Page, *, instructor: bool) -> dict[str, Path]:
    """Return the data files of `page` by file name, with `instructor_data` if `instructor`."""
    paths: dict[str, Path] = {}
    for entry in [*page.data, *(page.instructor_data if instructor else ())]:
        path, location = course.root / entry, page.locate(entry)
        if not path.is_file():
            raise PageError(
                location, f"There is no file {entry}.", f"Paths start at {course.root}."
            )
        if path.name in paths:
            raise PageError(location, f"Two data files are called {path.name}.", "Rename one.")
        paths[path.name] = path
    return paths


def _locate(path: Path, text: str, snippet: str) -> SourceLocation:
    return SourceLocation(path, text.count("\n", 0, max(text.find(snippet), 0)) + 1)


def _get_sort_key(page: Page) -> tuple[int, int, str]:
    return (page.order, -1, page.name) if page.number is None else (0, page.number, page.name)


def _find_page(course: Course, name: str) -> Path:
    stem = Path(name).name.removesuffix(".md")
    path = course.find_lesson(int(stem) if stem.isdecimal() else stem)
    if path := path or course.find_lesson(split_lesson_name(stem)[1]):
        return path
    names = ", ".join(path.stem for path in course.list_pages())
    raise UserError(f"There is no page called {name}.", f"Choose from: {names}.")


def _validate_lesson_order(course: Course, lesson_paths: Sequence[Path]) -> None:
    listed = course.manifest.lessons
    for name in listed:
        if listed.count(name) > 1:
            raise UserError(f"{MANIFEST} lists the lesson {name} twice.", "Remove one entry.")
        if not course.find_lesson(name):
            raise UserError(
                f"{MANIFEST} lists the lesson {name}, but there is no lessons/{name}.md.",
                "Add that file, or correct the entry in `lessons`.",
            )
    listed_paths = set(map(course.find_lesson, listed))
    paths_by_prefix: dict[int | None, Path] = {}
    for path in lesson_paths:
        prefix = split_lesson_name(path.stem)[0]
        if path not in listed_paths and paths_by_prefix.setdefault(prefix, path) != path:
            raise UserError(
                f"{paths_by_prefix[prefix].name} and {path.name} are both numbered {prefix}.",
                f"Renumber one, or list both under `lessons` in {MANIFEST}.",
            )
