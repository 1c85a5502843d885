"""Build the site: execute each page's cells, render it, validate the whole, then write it."""

import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from triage_common.errors import UserError
from triage_common.options import format_option
from triagelab.course.exercises import load_exercises
from triagelab.site.caching import InputTracker
from triagelab.site.cells.dependencies import DependencyFinder
from triagelab.site.cells.execution import CellExecutor
from triagelab.site.editor.build import build_editors
from triagelab.site.errors import PageError, raise_all
from triagelab.site.export.links import find_broken_links
from triagelab.site.export.publish import publish_site, read_published_files
from triagelab.site.export.search import format_search_index
from triagelab.site.helpers.port_runner import PortRunner
from triagelab.site.page_builder import ExecutedPage, PageBuilder
from triagelab.site.page_cache import BuiltPage, PageCache
from triagelab.site.parsing.pages import Page, PageSet, load_pages
from triagelab.site.settings import Settings
from triagelab.site.theme.loading import locate_template_errors, read_static_files

MAX_WORKERS = 8


@dataclass(frozen=True)
class BuildReport:
    """The lists have page names. A page is rendered, or also executed, on a cache miss."""

    output_directory: Path
    pages: list[str]
    rendered_pages: list[str]
    executed_pages: list[str]
    claim_count: int

    @property
    def first_page(self) -> Path:
        name = "index" if "index" in self.pages else self.pages[0]
        return self.output_directory / f"{name}.html"

    def __str__(self) -> str:
        return (
            f"pages={len(self.pages)} pages_run={len(self.executed_pages)} "
            f"claims_checked={self.claim_count}"
        )


def build_site(
    settings: Settings,
    report_progress: Callable[[str], None] = lambda _: None,
    inputs: InputTracker | None = None,
) -> BuildReport:
    """Build the site. If pages have errors, raise them all and leave the output unchanged.

    Args:
        settings: What to build.
        report_progress: Receives a line when slow work starts.
        inputs: Records the files that the build reads, even if it fails.
    """
    course, inputs = settings.course, inputs or InputTracker()
    settings.validate_output_directory()
    read_published_files(settings.output_directory, settings.instructor)  # Fails before slow work.
    if settings.withheld_exercises:
        load_exercises(course, settings.withheld_exercises)
    page_set = _load_edition(settings)
    pages = page_set.selected
    entries = [entry for page in pages for entry in (*page.data, *page.instructor_data)]
    for entry in [course.manifest.logo, *entries]:
        inputs.track(course.root / entry)

    static_files = read_static_files(course)
    runner = PortRunner(settings, report_progress)
    executor = CellExecutor(DependencyFinder(course), inputs, settings.use_cache, report_progress)
    cache = PageCache(settings, page_set, inputs, runner)
    with locate_template_errors(course):
        builder = PageBuilder(settings, page_set, executor, runner, static_files)
    with runner.reuse_sessions(), _create_pool() as pool:
        cached = {page.name: built for page in pages if (built := cache.get(page))}
        futures = {
            page.name: pool.submit(builder.execute, page)
            for page in sorted(pages, key=_get_priority)
            if page.name not in cached
        }
        built_pages = _collect_pages(pages, builder, cache, cached, futures)

    editor_names = {name for built in built_pages.values() for name in built.editor_exercises}
    with locate_template_errors(course):
        files = static_files | build_editors(
            editor_names, builder, cache.shared_digest, inputs, report_progress
        )
    for page in pages:
        _merge_files(files, page, built_pages[page.name].files)
    search_entries = [entry for built in built_pages.values() for entry in built.search_entries]
    files["static/search-index.js"] = format_search_index(search_entries).encode()
    html_by_url = {page.url: built_pages[page.name].files[page.url].decode() for page in pages}
    raise_all(list(find_broken_links(pages, html_by_url, files, is_partial=bool(settings.only))))
    publish_site(files, settings.output_directory, settings.instructor)
    return BuildReport(
        settings.output_directory,
        [page.name for page in pages],
        list(futures),
        [name for name, future in futures.items() if not future.result().execution.was_cached],
        sum(built.claim_count for built in built_pages.values()),
    )


def _load_edition(settings: Settings) -> PageSet:
    page_set = load_pages(settings.course, settings.only)
    selected, lessons = (
        [page for page in pages if settings.instructor or not page.instructor]
        for pages in (page_set.selected, page_set.lessons)
    )
    if not selected:
        next_step = f"Add {format_option('instructor', True)}."
        raise UserError("Those pages are for instructors.", next_step)
    return PageSet(selected, lessons)


@contextmanager
def _create_pool() -> Iterator[ThreadPoolExecutor]:
    with ThreadPoolExecutor(min(os.process_cpu_count() or 1, MAX_WORKERS)) as pool:
        try:
            yield pool
        except BaseException:
            from triagelab.site.cells.process import kill_workers

            pool.shutdown(wait=False, cancel_futures=True)
            kill_workers()
            raise


def _get_priority(page: Page) -> int:
    """Plain pages that run ports go first, so that those runs overlap the lessons' cells."""
    if ".glossary" in page.text:  # It needs the terms of every lesson.
        return 2
    return 0 if page.number is None and "ports." in page.text else 1


def _collect_pages(
    pages: list[Page],
    builder: PageBuilder,
    cache: PageCache,
    cached: Mapping[str, BuiltPage],
    futures: Mapping[str, Future[ExecutedPage]],
) -> dict[str, BuiltPage]:
    """Render on this thread, so that ports run while the pool executes later pages."""
    built_pages, errors = {}, []
    for page in sorted(pages, key=_get_priority):
        try:
            if not (built := cached.get(page.name)):
                with locate_template_errors(builder.settings.course):
                    built = builder.render(page, futures[page.name].result())
                cache.put(page, built)
        except UserError as error:
            errors.append(error)
        else:
            built_pages[page.name] = built
            builder.course_helper.terms += built.terms
    raise_all(errors)
    return built_pages


def _merge_files(
    files: dict[str, bytes | Path], page: Page, page_files: Mapping[str, bytes]
) -> None:
    for url, content in page_files.items():
        if files.setdefault(url, content) != content:
            name = Path(url).name
            raise PageError(
                page.locate(name), f"Another page has a different {name}.", "Rename one."
            )
