"""Cache rendered pages, so that a build renders only those whose inputs changed."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from triage_common.cache import compute_digest
from triage_common.errors import UserError
from triagelab.site.caching import InputTracker, ObjectCache, find_module_path
from triagelab.site.cells.dependencies import get_interpreter_digest
from triagelab.site.helpers.port_runner import PortRunner
from triagelab.site.parsing.pages import Page, PageSet
from triagelab.site.rendering.context import Term
from triagelab.site.settings import Settings


@dataclass(frozen=True)
class BuiltPage:
    """What a page adds to the site, then the digests of the inputs that rendering it used."""

    files: Mapping[str, bytes]
    search_entries: list[dict[str, str]]
    terms: list[Term]
    claim_count: int
    editor_exercises: set[str]
    dependency_digests: Mapping[Path, str]
    toolchain_digests: Mapping[str, str]  # By exercise name.


class PageCache:
    """The key has what all pages share. Each entry lists its page's own dependencies."""

    def __init__(
        self, settings: Settings, page_set: PageSet, inputs: InputTracker, runner: PortRunner
    ) -> None:
        self._entries = ObjectCache("pages", settings.use_cache)
        self._inputs, self._runner = inputs, runner
        course = settings.course
        paths = [
            course.lessons / "templates",
            *map(find_module_path, ["triage_common", "triagelab"]),
        ]
        self.shared_digest = compute_digest(
            (settings.instructor, settings.withheld_exercises, course.manifest),
            [page.without_body() for page in (*page_set.selected, *page_set.lessons)],
            bool(settings.only),
            sorted([*course.reference.glob("*/port.toml"), *course.exercises.glob("*")]),
            get_interpreter_digest(),
            *map(inputs.get_digest, paths),
        )

    def get(self, page: Page) -> BuiltPage | None:
        """Return the cached form of `page` if all of its inputs are unchanged."""
        if ".glossary" in page.text:  # It depends on the bodies of other pages.
            return None
        built: BuiltPage | None = self._entries.get(self._compute_key(page))
        if not built or any(
            self._inputs.get_digest(path) != digest
            for path, digest in built.dependency_digests.items()
        ):
            return None
        with suppress(UserError):  # Rendering reports an unavailable runtime, with its line.
            if all(
                self._runner.get_toolchain_digest(name) == digest
                for name, digest in built.toolchain_digests.items()
            ):
                return built
        return None

    def put(self, page: Page, built: BuiltPage) -> None:
        """Store `built` as the rendered form of `page`."""
        if ".glossary" not in page.text:
            self._entries.put(self._compute_key(page), built)

    def _compute_key(self, page: Page) -> str:
        return compute_digest(self.shared_digest, page.name, page.text)
