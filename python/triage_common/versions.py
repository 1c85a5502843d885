"""Look up the versions of installed packages."""

import re
from importlib.metadata import distribution


def get_package_version(name: str) -> str:
    """Return the version of the distribution `name`.

    `importlib.metadata.version` parses all of the metadata as an email message, which for a few
    packages takes longer than routing a ticket.
    """
    package = distribution(name)
    field = re.search(r"^Version: *(\S+)", package.read_text("METADATA") or "", re.MULTILINE)
    return field[1] if field else package.version
