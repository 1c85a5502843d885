"""Parse the manual's pages into links, code spans, code blocks and commands."""

import re
import shlex
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

import ticket_router.cli
import triagelab.cli

ROOT = Path(__file__).parents[1]
MANUAL_PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SHELL_LANGUAGES = ("sh", "shell", "console", "powershell")
APPS = {
    "triagelab": triagelab.cli.COMMAND_LINE.create_app(),
    "ticket-router": ticket_router.cli.COMMAND_LINE.create_app(),
}


@dataclass(frozen=True)
class Command:
    """`line` has no prompt or comment. `output_lines` follow it in a `console` block."""

    line: str
    output_lines: tuple[str, ...] = ()

    @property
    def words(self):
        return shlex.split(self.line)


@cache
def parse_tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def find_inline_tokens(page):
    return [child for token in parse_tokens(page) for child in token.children or ()]


def find_code_spans(page):
    return [token.content for token in find_inline_tokens(page) if token.type == "code_inline"]


def find_code_blocks(page):
    """Return the language and the text of each fenced block, in order."""
    return [(token.info, token.content) for token in parse_tokens(page) if token.type == "fence"]


def parse_commands(language, text):
    """Return the commands in a shell block, with those that `&&` joins as separate ones."""
    entries = re.split(r"(?m)^\$ ", text)[1:] if language == "console" else text.splitlines()
    commands = []
    for entry in filter(None, entries):
        line, *output_lines = entry.splitlines()
        *earlier_lines, last_line = re.sub(r"\s+# .*", "", line).split(" && ")
        commands += [*map(Command, earlier_lines), Command(last_line, tuple(output_lines))]
    return commands


def find_commands(page):
    blocks = (block for block in find_code_blocks(page) if block[0] in SHELL_LANGUAGES)
    return [command for block in blocks for command in parse_commands(*block)]


def split_redirections(command):
    """Return the stdin that `echo` pipes in, the command's own words, and its output path."""
    words, stdin, output_path = command.words, None, None
    if words[0] == "echo" and words[2:3] == ["|"]:
        stdin, words = f"{words[1]}\n", words[3:]
    if words[-2:-1] == [">"]:
        words, output_path = words[:-2], Path(words[-1])
    return stdin, words, output_path
