"""The editor's own scripts and templates, and data for the theme's `loadScript`."""

from collections.abc import MutableMapping
from functools import cache
from pathlib import Path

from jinja2 import FileSystemLoader, Template

from triage_common.cache import compute_digest
from triage_common.templates import create_environment
from triagelab.site.caching import TemplateCache
from triagelab.site.theme.resources import format_resource

DIRECTORY = Path(__file__).parent

type Files = MutableMapping[str, bytes | Path]
"""Part of a site, by URL. A Path is a large file in the cache, which is copied unread."""


@cache
def load_template(name: str) -> Template:
    """Return the template `name`. Only an HTML template escapes its values."""
    loader = FileSystemLoader(DIRECTORY / "templates")
    is_html = name.endswith(".html")
    environment = create_environment(loader, autoescape=is_html, bytecode_cache=TemplateCache())
    return environment.get_template(name)


def add_file(files: Files | dict[str, bytes], name: str, content: bytes) -> str:
    """Add `content` to `files` as editor/`name`. Return a URL that changes with the content."""
    files[f"editor/{name}"] = content
    return f"editor/{name}?v={compute_digest(content)[:10]}"


def add_static_file(files: Files | dict[str, bytes], name: str) -> str:
    """Add the script or style sheet `name` to `files`, and return its URL."""
    return add_file(files, name, (DIRECTORY / "static" / name).read_bytes())


def add_resource(files: Files | dict[str, bytes], name: str, value: object) -> str:
    """Add a script called `name` to `files` that loads as the JSON `value`, and return its URL."""
    return add_file(files, name, format_resource(value))
