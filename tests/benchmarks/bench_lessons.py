"""Build the course, beside Jupyter Book building the notebooks that the course exports."""

import json
import os
import shutil
import sys
import tempfile
from functools import partial
from itertools import count
from pathlib import Path

from measure import BIN, create_parser, install_peer, print_ratio, time_command
from triage_common.cache import get_cache_directory

BOOK_CONFIG = "execute: {execute_notebooks: cache, timeout: 600}\n"
EDITED_PAGE = "prepare-data"
SINGLE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # As in our build.
edits = count()


def create_book(site, book):
    """Lay out the notebooks as a book that runs them in our own environment."""
    shutil.copytree(site / "notebooks", book)
    names = sorted(path.stem for path in book.glob("*.ipynb"))
    (book / "index.md").write_text("# Triage Lab\n")
    (book / "_config.yml").write_text(BOOK_CONFIG)
    chapters = "".join(f"- file: {name}\n" for name in names)
    (book / "_toc.yml").write_text(f"format: jb-book\nroot: index\nchapters:\n{chapters}")
    kernel = book.parent / "jupyter/kernels/python3/kernel.json"
    kernel.parent.mkdir(parents=True)
    argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    kernel.write_text(json.dumps({"argv": argv, "display_name": "Python 3", "language": "python"}))
    return names


def edit_lesson(path):
    with path.open("a", encoding="utf-8") as file:
        file.write(f"\nEdit {next(edits)}.\n")


def edit_notebook(path):
    notebook = json.loads(path.read_bytes())
    notebook["cells"][0]["source"] += f"\n\nEdit {next(edits)}."
    path.write_text(json.dumps(notebook))


def create_site_timer(bin_directory, directory):
    """Copy a release's course, with an empty cache, and return a function that times its build."""
    time_command([bin_directory / "triagelab", "init", directory / "course"])
    (directory / "cache").mkdir()
    for name in ("toolchains", "browser"):  # Installing is not building.
        if get_cache_directory(name).is_dir():
            (directory / "cache" / name).symlink_to(get_cache_directory(name))
    env = {"TRIAGELAB_CACHE": str(directory / "cache")}
    command = [bin_directory / "triagelab", "lessons", "build"]
    return partial(time_command, command, cwd=directory / "course", env=env)


def time_prose_edit(time_build, directory, repeat):
    (path,) = (directory / "course/lessons").glob(f"*{EDITED_PAGE}.md")
    timing = time_build(repeat=repeat, before=lambda: edit_lesson(path))
    if "pages_run=0" not in timing.stdout:
        sys.exit(f"A prose edit ran code: {timing.stdout}")
    return timing.seconds


def main():
    options = create_parser(__doc__).parse_args()
    edit_count = max(options.repeat, 3)  # An edit is quick, so one run is mostly noise.
    jupyter_book = install_peer("jupyter-book", "jupyter-book<2") / "jupyter-book"
    with tempfile.TemporaryDirectory() as temporary:
        directory, book = Path(temporary, "current"), Path(temporary, "book")
        time_site = create_site_timer(BIN, directory)
        env = {"JUPYTER_PATH": os.path.join(temporary, "jupyter"), **SINGLE_THREAD}
        time_book = partial(time_command, [jupyter_book, "build", book], env=env)

        cold = time_site()
        names = create_book(directory / "course/build/site", book)
        book_cold = time_book()
        if failed := list(book.glob("_build/html/reports/*.log")):
            sys.exit(f"Jupyter Book could not run a notebook:\n{failed[0].read_text()[-3000:]}")
        print(f"{len(names)} notebooks. Our build also runs the solutions and the five ports.")
        print_ratio("cold build", cold.seconds, "jupyter-book", book_cold.seconds, 3)

        shutil.rmtree(directory / "cache/site")
        shutil.rmtree(directory / "course/build")
        description = "cold build, with the ports' runs cached"
        print_ratio(description, time_site().seconds, "jupyter-book", book_cold.seconds, 3)

        edit_seconds = time_prose_edit(time_site, directory, edit_count)
        book_edited = time_book(
            repeat=edit_count, before=lambda: edit_notebook(book / f"{EDITED_PAGE}.ipynb")
        )
        print_ratio("after a prose edit", edit_seconds, "jupyter-book", book_edited.seconds, 5)

        if options.released:
            directory = Path(temporary, "released")
            time_site = create_site_timer(options.released / ".venv/bin", directory)
            print(f"released, its own course, cold: {time_site().seconds:.1f} s")
            edit_seconds = time_prose_edit(time_site, directory, edit_count)
            print(f"released, after a prose edit: {edit_seconds:.2f} s")


if __name__ == "__main__":
    main()
