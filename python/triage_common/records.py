"""Decode manifests and stored records, with errors that name the file, key, type and value."""

import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from triage_common.errors import UserError
from triage_common.formatting import truncate_text


class RecordError(UserError):
    """A manifest or stored record is malformed."""


class FormatVersionError(UserError):
    """A file was written by a newer release."""


def require_supported_version(source: Path | str, version: object, max_version: int) -> None:
    """Raise unless `version`, read from `source`, is an integer from 1 to `max_version`."""
    if type(version) is not int or version < 1:
        raise RecordError(
            f"{source} is damaged: its format version is {version!r}.", "Restore it from a copy."
        )
    if version > max_version:
        raise FormatVersionError(
            f"{source} has format version {version}, and this release reads up to {max_version}.",
            "Upgrade Triage Lab.",
        )


def read_toml(path: Path) -> Mapping[str, Any]:
    """Return the table in a UTF-8 TOML file. Do not modify it: equal files share one table."""
    import tomllib  # The router imports this module, and reads no TOML.

    try:
        return _parse_toml(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise RecordError(f"Cannot read {path}: {error.strerror}.", "Add that file.") from error
    except UnicodeDecodeError as error:
        raise RecordError(f"{path} is not valid UTF-8.", "Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise RecordError(f"{path} is not valid TOML: {error}.", "Correct that line.") from error


def convert_record[Record](
    data: object, record_type: type[Record], source: Path | str, next_step: str = "Correct it."
) -> Record:
    """Validate decoded TOML or JSON and return it as `record_type`.

    Args:
        data: Dictionaries, lists and scalars.
        record_type: A dataclass or msgspec Struct. Only a Struct can forbid unknown keys.
        source: The file that `data` came from, for the error message.
        next_step: What the error message tells the user to do.
    """
    try:
        return msgspec.convert(data, record_type)
    except msgspec.ValidationError as error:
        problem, _, location = str(error).partition(" - at `$")
        if key_path := location.rstrip("`").removeprefix("."):
            problem = f"{key_path}: {problem}{_describe_value(data, key_path)}"
        raise RecordError(f"{source}: {problem}.", next_step) from error


def read_record[Record](path: Path, record_type: type[Record]) -> Record:
    """Return the TOML file `path` as `record_type`."""
    return convert_record(read_toml(path), record_type, path)


@lru_cache(maxsize=512)
def _parse_toml(text: str) -> Mapping[str, Any]:
    import tomllib

    return tomllib.loads(text)


def _describe_value(data: Any, key_path: str) -> str:
    """Return the scalar at a path such as `inputs[0].file`, in parentheses, or else nothing."""
    for key, index in re.findall(r"([^.\[\]]+)|\[(\d+)\]", key_path):
        try:
            data = data[key or int(index)]
        except LookupError, TypeError:
            return ""
    return "" if isinstance(data, Mapping | list) else f" ({truncate_text(repr(data))})"
