"""Add the editors that a site's pages link to."""

from collections.abc import Callable, Collection
from pathlib import Path

from triage_common.cache import compute_digest
from triage_common.errors import UserError
from triagelab.course.exercises import load_exercises
from triagelab.course.languages import load_languages
from triagelab.site.caching import InputTracker, ObjectCache
from triagelab.site.editor.bundles import Bundler
from triagelab.site.editor.shared_files import add_shared_files
from triagelab.site.page_builder import PageBuilder


def build_editors(
    exercise_names: Collection[str],
    page_builder: PageBuilder,
    site_digest: str,
    inputs: InputTracker,
    report_progress: Callable[[str], None],
) -> dict[str, bytes | Path]:
    """Return the editor pages and all that they load, by URL.

    Args:
        exercise_names: The exercises that need an editor. With none, nothing is fetched.
        page_builder: Has the build's settings, theme and pages.
        site_digest: Changes with anything that every page depends on.
        inputs: Has the digests of the files that the build read.
        report_progress: Receives a line for each install, and a note if one fails.
    """
    if not exercise_names:
        return {}
    settings, names = page_builder.settings, sorted(exercise_names)
    course = settings.course
    files: dict[str, bytes | Path] = {}
    shared = add_shared_files(files, load_languages(course), Bundler(report_progress))

    def build_pages() -> dict[str, bytes | Path]:
        from triagelab.site.editor.pages import EditorBuilder

        return EditorBuilder(page_builder, shared).build_files(load_exercises(course, names))

    input_digests = map(inputs.get_digest, [course.reference, course.expected])
    files |= ObjectCache("editors", settings.use_cache).get_or_compute(
        compute_digest(site_digest, names, shared, *input_digests), build_pages
    )
    for page in page_builder.course_helper.pages:
        if page.url in files:
            raise UserError(f"{page.path} has the name of an exercise's editor page.", "Rename it.")
    return files
