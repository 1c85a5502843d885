"""The built wheel works outside the checkout, and never writes into itself."""

import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from small_course import COURSE
from triage_common.archives import unpack_tree
from triagelab.editions.trees import COURSE_DIRECTORIES, add_prefix, read_tree

pytestmark = pytest.mark.integration

EXERCISES = ["audit", "classify", "metrics", "route", "split", "train"]


class Installation:
    """A new environment in `root` that holds `wheel`, and takes its dependencies from this one."""

    def __init__(self, root, wheel):
        venv.create(root / "env")
        self.bin = root / "env/bin"
        self.packages = next(root.glob("env/lib/python*/site-packages"))
        pip = [sys.executable, "-m", "pip", "--python", self.bin / "python", "install", "--quiet"]
        subprocess.run([*pip, "--no-index", "--no-deps", "--no-compile", wheel], check=True)
        # A directory named in a .pth file is searched, but its own .pth files, which lead to the
        # checkout, are not read.
        (self.packages / "dependencies.pth").write_text(str(Path(pytest.__file__).parents[1]))

    def run_command(self, directory, command, *arguments, exit_code=0):
        """Run an installed `command` in `directory`, and return its stdout and stderr."""
        before = read_tree(self.packages)
        result = subprocess.run(
            [self.bin / command, *arguments],
            cwd=directory,
            env={**os.environ, "LC_ALL": "C", "TRIAGELAB_RUNTIME": "local"},
            capture_output=True,
            encoding="utf-8",
            timeout=600,
            check=False,
        )
        assert result.returncode == exit_code, result.stdout + result.stderr
        assert read_tree(self.packages) == before
        return result.stdout + result.stderr


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "-d", directory]
    subprocess.run(command, cwd=COURSE.root, check=True)
    return next(directory.glob("*.whl"))


@pytest.fixture(scope="module")
def installation(wheel, tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("an install é"), wheel)


def read_packaged_files(wheel):
    tree = unpack_tree(wheel.read_bytes())
    return {name: content for name, content in tree.items() if ".dist-info/" not in name}


def test_wheel_has_every_file_of_the_packages_and_the_course(wheel):
    expected = read_tree(COURSE.root / "harness") | read_tree(COURSE.root / "python")
    expected |= add_prefix("triagelab/bundled_course/", read_tree(COURSE.root, COURSE_DIRECTORIES))
    names = read_packaged_files(wheel).keys()
    assert not expected.keys() - names
    assert names >= {
        "ticket_router/fitting/background.txt",
        "ticket_router/portable/router.py",
        "triagelab/site/theme/templates/page.html",
        "triagelab/upgrade/version1.tar.xz",
        *(f"ticket_{name}.py" for name in EXERCISES),
    }


def test_code_and_course_come_from_the_wheel(installation, tmp_path):
    code = """
import ticket_audit, ticket_router, triage_common, triagelab.course
print(triagelab.course.find_course().root)
for module in (ticket_audit, ticket_router, triage_common):
    print(module.__file__)
"""
    output = installation.run_command(tmp_path, "python", "-X", "utf8", "-c", code)
    course, *modules = map(Path, output.splitlines())
    assert course == installation.packages / "triagelab/bundled_course"
    assert [path.is_relative_to(installation.packages) for path in modules] == [True] * 3


def test_reference_passes_every_exercise(installation, tmp_path):
    output = installation.run_command(tmp_path, "triagelab", "check", "python")
    passed = [line.split()[0] for line in output.splitlines() if line.split()[1:2] == ["✓"]]
    assert sorted(passed) == EXERCISES


def test_portable_model_is_trained_and_routes(installation, tmp_path):
    tickets = COURSE.lessons / "data/tickets.csv"
    options = ["--portable", "--out", "model.csv"]
    installation.run_command(tmp_path, "ticket-router", "train", tickets, *options)
    (tmp_path / "new.csv").write_text("id,text\nT1,I was charged twice for my invoice\n")
    for language in ("python", "javascript"):
        arguments = ["--language", language, "--exercise", "route", "--", "model.csv", "new.csv"]
        assert "\nT1,billing," in installation.run_command(tmp_path, "triagelab", "run", *arguments)


def test_starter_is_written_with_its_supplied_modules(installation, tmp_path):
    installation.run_command(tmp_path, "triagelab", "start", "java", "mine", "--exercise", "route")
    names = {path.name for path in (tmp_path / "mine").iterdir()}
    assert names >= {"Route.java", "Terms.java", "SPEC.md", "MODEL.md"}


def test_lesson_is_built(installation, tmp_path):
    name = "features-and-labels"
    installation.run_command(tmp_path, "triagelab", "lessons", "build", "--only", name)
    assert "<table" in (tmp_path / f"build/draft/{name}.html").read_text()


def test_bundled_course_is_read_only(installation, tmp_path):
    output = installation.run_command(tmp_path, "triagelab", "exercise", "new", "a", exit_code=2)
    assert "triagelab init" in output


def test_wheel_inside_a_copy_installs_and_runs(installation, wheel, tmp_path):
    installation.run_command(tmp_path, "triagelab", "init", "copy")
    copy = tmp_path / "copy"
    copied_wheel = copy / (copy / "requirements.txt").read_text().splitlines()[-1]
    assert read_packaged_files(copied_wheel) == read_packaged_files(wheel)
    second = Installation(tmp_path, copied_wheel)
    second.run_command(copy, "triagelab", "check", "python", "--case", "basics/eight-tickets")
    assert "up to date" in second.run_command(copy, "triagelab", "upgrade", ".")
