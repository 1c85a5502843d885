"""The cache, and what a build may do to its directory."""

import errno
import shutil
from pathlib import Path

import pytest

from small_course import run_triagelab
from triage_common.errors import UserError
from triagelab.site.caching import find_module_path
from triagelab.site.export.publish import MANIFEST, STAGING_PREFIX

READING_CELL = "```python run\nprint(open('mine.txt').read())\n```\n"
DRAWING_CELL = """```python run
import matplotlib.pyplot as plt
print({"a", "b", "c", "d", "e"})
plt.imshow([[1, 2], [3, 4]])
```
{{ show.figure("Four squares.") }}"""


def test_code_and_data_edits_run_a_page_again_and_prose_edits_do_not(course):
    (course.root / "mine.txt").write_text("one")
    course.write_page(
        f"Before.\n::: instructor\n{READING_CELL}:::\n{READING_CELL}",
        front_matter='data = ["mine.txt"]',
    )
    course.write_page("```python run\n'other page'\n```", "02-second")
    assert course.build().executed_pages == ["01-first", "02-second"]

    course.edit_file("lessons/01-first.md", "Before.", "After.\n\nWith more lines.")
    assert course.build().executed_pages == []
    assert "After." in course.read_html()

    course.edit_file("mine.txt", "one", "two")
    assert course.build().executed_pages == ["01-first"]
    assert "<samp>two</samp>" in course.read_html()

    course.edit_file("lessons/01-first.md", ".read()", ".read().upper()")
    assert course.build().executed_pages == ["01-first"]
    assert "<samp>TWO</samp>" in course.read_html()


@pytest.mark.parametrize(
    ("name", "old", "page"),
    [
        ("quoted.txt", "quoted message", "01-first"),
        ("lessons/02-second.md", "Second title", "01-first"),
        ("lessons/02-second.md", "defined message", "glossary"),
    ],
)
def test_an_unedited_page_is_invalidated_by_its_dependencies(course, name, old, page):
    (course.root / "quoted.txt").write_text("quoted message")
    course.write_page('{{ show.source("quoted.txt") }}')
    course.write_page('{{ define("term", "defined message") }}', "02-second", title="Second title")
    course.write_page("{{ course.glossary() }}", "glossary")
    course.build()
    course.edit_file(name, old, "Something new")
    course.build()
    assert "Something new" in course.read_html(page)
    cached_files = course.read_files()
    course.build(use_cache=False)
    assert course.read_files() == cached_files


@pytest.mark.integration
def test_editing_the_router_changes_the_page_that_uses_it(course, tmp_path):
    copy = tmp_path / "edited" / "ticket_router"
    shutil.copytree(find_module_path("ticket_router"), copy)
    course.write_page(
        "```python run\nimport ticket_router\ngetattr(ticket_router, 'EDITED', 'original')\n```"
    )

    def build():
        assert not run_triagelab(
            "lessons", "build", cwd=course.root, PYTHONPATH=copy.parent
        ).returncode
        return course.read_html()

    assert "original&" in build()
    with (copy / "__init__.py").open("a") as file:
        file.write("EDITED = 'several'\n")
    assert "several" in build()


def test_the_same_inputs_give_the_same_bytes(course, tmp_path):
    course.write_page(DRAWING_CELL)
    course.build(use_cache=False)
    assert course.build(use_cache=False, out=tmp_path / "again").executed_pages == ["01-first"]
    assert course.read_files(tmp_path / "again") == course.read_files()


def test_a_damaged_cache_is_only_a_miss(course, private_cache):
    course.write_page("```python run\n6 * 7\n```")
    course.build()
    before = course.read_files()
    for path in filter(Path.is_file, (private_cache / "site").rglob("*")):
        path.write_bytes(path.read_bytes()[:-3])
    assert course.build().executed_pages == ["01-first"]
    assert course.read_files() == before


def test_a_failed_build_leaves_the_last_good_site(course):
    course.write_page("Good.")
    course.build()
    before = course.read_files()
    course.write_page("Changed.")
    course.write_page("[broken](absent.html)", "02-second")
    course.get_build_error()
    assert course.read_files() == before


def test_a_full_disk_leaves_the_last_good_site(course, monkeypatch):
    course.write_page("Good.")
    course.build()
    before = course.read_files()
    course.write_page("Changed.")
    write = Path.write_bytes

    def write_until_disk_full(path, content):
        if path.name == "1":
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", write_until_disk_full)
    assert "No space left" in course.get_build_error()
    assert course.read_files() == before


def test_a_build_removes_only_what_builds_wrote(course):
    course.write_page("One.")
    second = course.write_page("Two.", "02-second")
    course.build()
    (course.site / "CNAME").write_text("mine")
    (course.site / f"{STAGING_PREFIX}killed").mkdir()
    second.unlink()
    course.build()
    names = {path.name for path in course.site.iterdir()}
    assert names == {"01-first.html", "CNAME", "static", MANIFEST}


@pytest.mark.parametrize("name", ["01-first.html", "static"])
def test_a_file_of_the_users_is_never_replaced(course, name):
    course.write_page("One.")
    course.site.mkdir(parents=True)
    (course.site / name).write_text("mine")
    assert "no build wrote it" in course.get_build_error()
    assert course.read_files() == {name: b"mine"}


@pytest.mark.parametrize(
    ("manifest", "message"), [("{", "is damaged"), ('{"format": 99}', "format version 99")]
)
def test_a_directory_that_cannot_be_understood_is_left_alone(course, manifest, message):
    course.write_page("One.")
    course.build()
    (course.site / MANIFEST).write_text(manifest)
    assert message in course.get_build_error()


def test_the_site_cannot_go_inside_the_lessons(course):
    course.write_page("One.")
    assert "part of the course" in course.get_build_error(out=course.root / "lessons" / "site")


def test_one_page_builds_alone_into_the_draft_directory(course):
    course.write_page("[Later](05-later.html), {{ course.link(6) }} and {{ show.term('recall') }}")
    (course.root / "lessons/02-half.md").write_text("+++\ntitle =")
    assert course.build(only=["1"]).pages == ["01-first"]
    assert not course.site.exists()
    assert "no page called 7" in course.get_build_error(only=["7"])


def test_page_file_does_not_replace_an_editor_file(course, monkeypatch):
    monkeypatch.setattr("triagelab.site.build.build_editors", lambda *_: {"data/a.txt": b"other"})
    course.write_file("a.txt", "mine")
    course.write_page("Text.", front_matter='data = ["a.txt"]')
    with pytest.raises(UserError, match=r"a different a\.txt"):
        course.build()
