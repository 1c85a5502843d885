"""The files that every editor page of a site loads: scripts, runtimes and their licences."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from triagelab.course.languages import Language
from triagelab.site.editor.bundles import Bundle, Bundler, has_browser_runtime
from triagelab.site.editor.resources import (
    Files,
    add_file,
    add_resource,
    add_static_file,
    load_template,
)

SCRIPTS = "saved-work diff judge runtime results text-editor editor"
LICENCES_URL = "editor/licences.txt"


@dataclass(frozen=True)
class SharedFiles:
    """Where the files are. `runtimes` is by language name, and lacks any that is unavailable."""

    script_urls: Sequence[str]
    runtimes: Mapping[str, Mapping[str, object]]
    has_code_editor: bool
    licences_url: str


def add_shared_files(files: Files, languages: Iterable[Language], bundler: Bundler) -> SharedFiles:
    """Add to `files` the editor and the runtimes of `languages`, as far as `bundler` has them."""
    bundles, script_urls, runtimes = [], [], {}
    if code_editor := bundler.load_code_editor():
        bundles.append(code_editor)
        script_urls.append(add_file(files, "code-editor.js", code_editor.script))
    script_urls += [add_static_file(files, f"{name}.js") for name in SCRIPTS.split()]
    for name in ("widgets.css", "editor.css"):
        add_static_file(files, name)
    for language in filter(has_browser_runtime, languages):
        if bundle := bundler.load_runtime(language):
            bundles.append(bundle)
            runtimes[language.name] = _add_runtime(files, language, bundle)
    if bundles:
        files[LICENCES_URL] = _format_licences(bundles)
    return SharedFiles(script_urls, runtimes, bool(code_editor), LICENCES_URL if bundles else "")


def _add_runtime(files: Files, language: Language, bundle: Bundle) -> dict[str, object]:
    """Add `bundle` to `files`, and return the description that static/runtime.js takes."""
    directory = f"runtimes/{language.name}"
    # The bundle's digest versions the assets, because hashing them would slow every build.
    files.update({f"editor/{directory}/{name}": path for name, path in bundle.assets.items()})
    return {
        "script": add_resource(files, f"{directory}/worker.js", bundle.script.decode()),
        "assets": [
            {
                "name": name,
                "url": f"editor/{directory}/{name}?v={bundle.digest}",
                "size": path.stat().st_size,
            }
            for name, path in bundle.assets.items()
        ],
        "outOfMemory": language.manifest.out_of_memory,
    }


def _format_licences(bundles: Sequence[Bundle]) -> bytes:
    components = dict.fromkeys(each for bundle in bundles for each in bundle.components)
    text = load_template("licences.txt").render(components=components)
    return text.encode("utf-8-sig")  # Static hosts name no charset for a text file.
