"""Each page's code blocks run in order, in a scratch course with few cases and no lessons."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from graded_class import grade_without_docker, read_marks
from manual import (
    APPS,
    MANUAL_PAGES,
    ROOT,
    SHELL_LANGUAGES,
    Command,
    find_code_blocks,
    parse_commands,
    split_redirections,
)
from triage_common.archives import pack_tree
from triagelab.course.markers import strip_markers
from triagelab.editions.trees import COURSE_DIRECTORIES

pytestmark = pytest.mark.integration

# test_docs.py still checks the flags, make targets and script paths of all of these.
NOT_RUN = re.compile(
    r"""
    make\ | source\ | eval\ | \.ci/             # .ci/run runs these.
    | python\ tests/benchmarks/ | npm\          # These need public data sets, or edit a lock file.
    | triagelab\ lessons\ serve                 # This never exits.
    | cd\ service | .*\b8080\b                  # tests/reference/test_deploying.py runs these.
    """,
    re.VERBOSE,
)

BLOCK_PATHS = {
    ("adding-a-language.md", "toml"): "perl/port.toml",
    ("adding-a-language.md", "perl"): "perl/audit.pl",
    ("instructors.md", "csv"): "../marks/audit/overrides.csv",
    ("lesson-reference.md", "toml"): "lessons/example.md",
    ("lesson-reference.md", "markdown"): "lessons/example.md",
    ("quizzes.md", "markdown"): "lessons/example.md",
    ("writing-exercises.md", "toml"): "reference/exercises/word-count/cases/basics/apostrophe.toml",
    ("writing-lessons.md", "markdown"): "lessons/rank-the-queue.md",
}
"""The file to which a page tells its reader to add a block, by the block's language."""

LANGUAGES = {"checking.md": ["java"], "deploying.md": ["csharp", "java", "javascript", "php"]}
LANGUAGES |= {name: ["javascript"] for name in ("README.md", "learners.md", "lesson-reference.md")}
"""The languages other than Python that a page's course keeps."""

EXPECTED_FAILURES = {
    "triagelab check --port my-audit": "to do",
    "triagelab check --port perl --runtime local": "wrong answer",
}
"""Checks of unfinished programs, which exit with 1, and a part of their output."""

ROSTER = """\
Student,ID,SIS Login ID,Section,Audit (7),Split (8)
Points Possible,,,,10,10
"Okafor, Ada",4100,ada,A,,
"Okafor, Di",4103,di,A,,
"Stone, Bo",4107,bo,A,,
"""


def append_text(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.write(f"{text}\n")


def shrink_course(root, languages):
    """Keep `languages`, Python and each tier's smallest case. Drop generators and pages."""
    for manifest in root.glob("reference/*/port.toml"):
        if manifest.parent.name not in ("python", *languages):
            shutil.rmtree(manifest.parent)
    for exercise in root.glob("reference/exercises/*/"):
        shutil.rmtree(exercise / "generators", ignore_errors=True)
        (exercise / "generators.py").unlink(missing_ok=True)
        for tier in exercise.glob("cases/*/"):
            expected = root / "expected_outputs" / exercise.name / tier.name
            for path in sorted(expected.iterdir(), key=lambda path: path.stat().st_size)[1:]:
                for case_path in [path, *tier.glob(f"{path.stem}.*")]:
                    case_path.unlink()
    for path in root.glob("lessons/*.md"):
        path.unlink()
    manifest = root / "reference/course.toml"
    manifest.write_text(re.sub(r"(?ms)^lessons = \[.*?\]", "lessons = []", manifest.read_text()))


def read_solution(name):
    return strip_markers((ROOT / "reference" / name).read_text("utf-8"))


def compile_output_pattern(lines):
    """Return a pattern in which "..." is any lines, and a number or run of spaces is any other."""

    def translate_line(line):
        parts = re.split(r"(\d+| +)", line)
        return "".join(
            r"\d+" if part.isdigit() else " +" if part.isspace() else re.escape(part)
            for part in parts
        )

    return re.compile(
        "".join(r"(?:.*\n)*" if line == "..." else f"{translate_line(line)}\n" for line in lines)
    )


def run_command(command):
    """Run `command`, in this process if it is one of ours, and check its exit code and output."""
    stdin, (program, *arguments), output_path = split_redirections(command)
    if program == "cd":
        os.chdir(*arguments)
        return
    if program not in APPS:
        subprocess.run(["bash", "-ec", command.line], check=True, timeout=60)
        return
    arguments = [word for word in arguments if word != "--watch"]
    arguments += ["--files", "3"] if arguments[0] == "fuzz" else []
    result = CliRunner().invoke(APPS[program], arguments, input=stdin, catch_exceptions=False)
    message = f"{command.line}\n{result.output}"
    assert result.exit_code == (1 if command.line in EXPECTED_FAILURES else 0), message
    assert EXPECTED_FAILURES.get(command.line, "") in result.stdout, message
    if command.output_lines:
        assert compile_output_pattern(command.output_lines).fullmatch(result.stdout), message
    if output_path:
        output_path.write_text(result.stdout, "utf-8")


def run_line(line):
    run_command(Command(line))


def prepare_inputs(name, request):
    """Create the files that the page `name` assumes that its reader has."""
    if name in ("routing.md", "router-reference.md"):
        shutil.copytree(request.getfixturevalue("router_directory"), ".", dirs_exist_ok=True)
    elif name == "quizzes.md":
        run_line("triagelab lessons new Example")
    elif name == "writing-lessons.md":
        Path("lessons/glossary.md").write_text('+++\ntitle = "Terms"\n+++\n{{ course.glossary() }}')
    elif name == "instructors.md":
        Path("roster.csv").write_text(ROSTER)
        for exercise in ("audit", "split"):
            source = read_solution(f"python/ticket_{exercise}.py").encode()
            prefixes = ["okaforada_4100_1", "okafordi_LATE_4103_2"]
            files = {f"{prefix}_ticket_{exercise}.py": source for prefix in prefixes}
            Path(f"{exercise}.zip").write_bytes(pack_tree(files))


def follow_command(name, command):
    """Do what the prose of the page `name` tells its reader to do after `command`."""
    if command.line == "triagelab init my-course":
        shrink_course(Path("my-course"), [])
    elif name == "learners.md" and command.words[:2] == ["triagelab", "start"]:
        Path("my-audit/audit.js").write_text(read_solution("javascript/audit.js"), "utf-8")
    elif command.line == "triagelab expected --exercise word-count":
        manifest = shutil.copytree("reference/python", Path("reference/other")) / "port.toml"
        manifest.write_text(manifest.read_text().replace("reference = true", ""))


def save_block(path, text):
    """Add the block `text` to the file at `path`, with any file that its prose describes."""
    if path.name == "overrides.csv":
        path.unlink()  # The block repeats the header.
    append_text(path, text)
    if path.name == "apostrophe.toml":
        path.with_suffix(".txt").write_text("Don't stop")
    elif path.name == "port.toml":
        path.with_name("audit.pl").write_text('print "rows=0\\n";\n')


def check_results(name):
    """Run the blocks that the page `name` added to a file after its last command."""
    if name == "lesson-reference.md":
        run_line("triagelab lessons build --only example")
        assert "Share by sample size" in Path("build/draft/example.html").read_text("utf-8")
    elif name == "adding-a-language.md":
        run_line("triagelab check --port perl --runtime local")
    elif name == "quizzes.md":
        run_line("triagelab lessons export --instructor")
        assert "choose a threshold" in Path("build/export/moodle-quizzes.xml").read_text("utf-8")
    elif name == "writing-lessons.md":
        assert "are about billing" in Path("build/site/rank-the-queue.html").read_text("utf-8")
    elif name == "instructors.md":
        assert read_marks(Path("../term.csv"), "total")["okaforada"] == "93.3"  # (2 * 90 + 100) / 3


@pytest.fixture(scope="module")
def router_directory(tmp_path_factory):
    """The parts and the model that docs/router.md makes, for the pages that continue from it."""
    directory = tmp_path_factory.mktemp("router")
    tickets, parts, model = (
        shlex.quote(str(path))
        for path in (ROOT / "lessons/data/tickets.csv", directory / "parts", directory / "router")
    )
    run_line(f"ticket-router split {tickets} --out {parts}")
    run_line(f"ticket-router train {parts}/train.csv --precision 0.9 --out {model}.model")
    return directory


def is_runnable(page, language, text):
    if language in SHELL_LANGUAGES and language != "powershell":
        return not all(NOT_RUN.match(command.line) for command in parse_commands(language, text))
    return language == "python" or (page.name, language) in BLOCK_PATHS


RUNNABLE_BLOCKS = {
    page: blocks
    for page in MANUAL_PAGES
    if page.name != "pipeline.md"  # tests/reference/test_pipeline.py runs it on the whole data set.
    if (blocks := [block for block in find_code_blocks(page) if is_runnable(page, *block)])
}


@pytest.mark.parametrize("page", RUNNABLE_BLOCKS, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, request):
    blocks = RUNNABLE_BLOCKS[page]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRIAGELAB_RUNTIME", "local")
    grade_without_docker(monkeypatch)
    if not any("triagelab init my-course" in text for _, text in blocks):
        for name in COURSE_DIRECTORIES:
            shutil.copytree(ROOT / name, name, ignore=shutil.ignore_patterns("__pycache__"))
        shrink_course(tmp_path, LANGUAGES.get(page.name, []))
    prepare_inputs(page.name, request)
    for language, text in blocks:
        if path := BLOCK_PATHS.get((page.name, language)):
            save_block(Path(path), text)
        elif language == "python":
            exec(compile(text, page, "exec"), {})
        else:
            for command in parse_commands(language, text):
                if not NOT_RUN.match(command.line):
                    run_command(command)
                    follow_command(page.name, command)
    check_results(page.name)
