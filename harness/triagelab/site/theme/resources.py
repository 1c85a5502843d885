"""Wrap data in scripts for theme.js's `loadScript`, because a file:// page cannot fetch."""

import base64
import json
import zlib
from collections.abc import Mapping

from triagelab.course.ports import Port

DOWNLOAD_DIRECTORIES = ("data/", "notebooks/")


def format_resource(value: object) -> bytes:
    """Return a script that loads as the JSON `value`."""
    text = json.dumps(value, separators=(",", ":"))
    return f"document.currentScript.resource = {text};\n".encode()


def format_data_url(text: str) -> str:
    """Return a URL that downloads `text`, in which lone surrogates represent invalid bytes."""
    encoded = base64.b64encode(text.encode(errors="surrogateescape")).decode()
    return f"data:application/octet-stream;base64,{encoded}"


def get_port_script_url(port: Port) -> str:
    """Return the URL of the resource from which compare.js loads the code of `port`."""
    return f"static/compare/{port.exercise.name}/{port.language.name}.js"


def build_download_scripts(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return a script with the content of each notebook and data file in `files`, by URL.

    Browsers ignore a link's `download` attribute under file://, so page.js saves a Blob instead.
    """
    return {
        f"static/downloads/{url}.js": format_resource(
            base64.b64encode(zlib.compress(content, zlib.Z_BEST_SPEED)).decode()
        )
        for url, content in files.items()
        if url.startswith(DOWNLOAD_DIRECTORIES)
    }
