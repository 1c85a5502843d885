"""The links, commands, flags, variables and keys that the manual names exist."""

import pkgutil
import re
from contextlib import suppress
from functools import cache

import pytest
import typer

from manual import (
    APPS,
    MANUAL_PAGES,
    ROOT,
    Command,
    find_code_spans,
    find_commands,
    find_inline_tokens,
    parse_tokens,
    split_redirections,
)

PAGES = sorted([*MANUAL_PAGES, ROOT / "CHANGELOG.md", *ROOT.glob("reference/**/*.md")])
GROUPS = {name: typer.main.get_command(app) for name, app in APPS.items()}
FLAG_PATTERN = r"(?<![\w-])--[a-z][a-z-]*"
EXTERNAL_PROGRAMS = ("pip", "npm", "glotter")

for_each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def find_relative_links(page):
    links = (
        token.attrs.get("href") or token.attrs.get("src") for token in find_inline_tokens(page)
    )
    return [link for link in links if link and "://" not in link]


def find_anchors(page):
    """Return the anchors of the headings in `page`, as GitHub makes them."""
    tokens = parse_tokens(page)
    headings = (
        tokens[i + 1].content for i, token in enumerate(tokens) if token.type == "heading_open"
    )
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


def resolve_command(words):
    """Return the command or group that `words` starts with, and the remaining words."""
    command, arguments = GROUPS[words[0]], words[1:]
    while hasattr(command, "commands") and arguments and not arguments[0].startswith("-"):
        assert arguments[0] in command.commands, f"Unknown command: {' '.join(words)}"
        command, arguments = command.commands[arguments[0]], arguments[1:]
    return command, arguments


def collect_flags(command):
    """Return the flags of `command` and its subcommands."""
    flags = {"--help"}.union(*(parameter.opts for parameter in command.params))
    return flags.union(*map(collect_flags, getattr(command, "commands", {}).values()))


def parse_command_line(words):
    """Raise a usage error unless the real parser accepts `words`. Nothing is run."""
    command, arguments = resolve_command(words)
    with suppress(typer.Exit):  # --version
        command.make_context(words[0], arguments)


@cache
def read_sources(*directories):
    paths = (path for directory in directories for path in (ROOT / directory).rglob("*.py"))
    return "".join(path.read_text("utf-8") for path in paths)


def find_unknown_flags(text):
    """Return the flags in `text` that its command lacks or, if it names none, that all lack."""
    words = text.split()
    if not words or words[0] in EXTERNAL_PROGRAMS:
        return set()
    if words[0] in GROUPS:
        known_flags = collect_flags(resolve_command(words)[0])
    else:
        known_flags = set(re.findall(f'"({FLAG_PATTERN})"', read_sources("tests/benchmarks")))
        if "tests/benchmarks/" not in text:
            known_flags = known_flags.union(*map(collect_flags, GROUPS.values()))
    return set(re.findall(FLAG_PATTERN, text.partition(" -- ")[0])) - known_flags


def find_code(page):
    return [*find_code_spans(page), *(command.line for command in find_commands(page))]


@for_each_page
def test_links_resolve(page):
    broken = []
    for link in find_relative_links(page):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in find_anchors(target)):
            broken.append(link)
    assert broken == []


def test_every_page_is_within_two_links_of_the_readme():
    pages = {ROOT / "README.md"}
    for _ in range(2):
        pages |= {
            (page.parent / link.partition("#")[0]).resolve()
            for page in pages
            if page.suffix == ".md"
            for link in find_relative_links(page)
        }
    assert set(MANUAL_PAGES) - pages == set()


@for_each_page
def test_commands_parse_and_flags_exist(page):
    for command in find_commands(page):
        if (words := split_redirections(command)[1])[0] in GROUPS:
            parse_command_line(words)
    assert {text: flags for text in find_code(page) if (flags := find_unknown_flags(text))} == {}


@pytest.mark.parametrize(
    "line",
    ["triagelab chek", "triagelab start java", "triagelab check --runtime vm", "triagelab fuzz -x"],
)
def test_invalid_command_line_is_detected(line):
    with pytest.raises(Exception, match=r"Unknown command|Missing|not one of|No such option"):
        parse_command_line(Command(line).words)


@pytest.mark.parametrize("text", ["--portible", "triagelab check --portable"])
def test_unknown_flag_is_detected(text):
    assert find_unknown_flags(text) == {text.split()[-1]}


@for_each_page
def test_make_targets_scripts_and_variables_exist(page):
    code = "\n".join(find_code(page))
    makefile = (ROOT / "Makefile").read_text("utf-8")
    targets = re.findall(r"(?m)^make (?:\w+=\S+ )?([a-z-]+)", code)
    paths = re.findall(r"(?<![\w/])(?:tests|scripts|\.ci|\.github)/[\w./*-]+", code)
    variables = re.findall(r"\b(?:TRIAGELAB|TICKET_ROUTER)_[A-Z_]+", code)
    assert [name for name in targets if f"\n{name}:" not in makefile] == []
    assert [path for path in paths if not any(ROOT.glob(path))] == []
    assert [name for name in variables if name not in read_sources("harness", "python")] == []


@pytest.mark.parametrize(
    ("name", "record"),
    [
        ("exercises.md", "triagelab.course.exercises:ExerciseManifest"),
        ("exercises.md", "triagelab.course.location:CourseManifest"),
        ("exercises.md", "triagelab.course.cases:_CaseManifest"),
        ("language-reference.md", "triagelab.course.languages:LanguageManifest"),
        ("language-reference.md", "triagelab.course.languages:DiscoveryRules"),
        ("language-reference.md", "triagelab.execution.model:Toolchain"),
        ("lesson-reference.md", "triagelab.site.parsing.pages:FrontMatter"),
        ("browser.md", "triagelab.site.editor.bundles:RuntimeManifest"),
    ],
)
def test_every_key_of_a_format_is_documented(name, record):
    spans = find_code_spans(ROOT / "docs" / name)
    documented = {span.strip("[]").removeprefix("toolchain.") for span in spans}
    assert set(pkgutil.resolve_name(record).__struct_encode_fields__) - documented == set()
