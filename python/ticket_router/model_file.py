"""Save and load a router: a zip file of one JSON header and plain arrays, with no pickle.

A portable model is CSV text instead, and is recognised by its content. Its modules are imported
late, so that routing with a default model starts sooner.
"""

from __future__ import annotations  # So that signatures can be inspected without importing Router.

import io
import json
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ticket_router.errors import UserError
from ticket_router.model.arrays import Array
from ticket_router.model.embeddings import DIRECTORY_VARIABLE, REPOSITORY, load_encoder
from ticket_router.model.predictor import Predictor
from ticket_router.model.serialization import (
    FORMAT_VERSION,
    Header,
    deserialize_predictor,
    serialize_predictor,
)
from triage_common.files import require_replaceable, write_atomic
from triage_common.records import RecordError, convert_record, require_supported_version

if TYPE_CHECKING:
    from ticket_router.router import Router

HEADER_NAME = "ticket-router-model.json"
MAX_BYTES = 4_000_000_000
_ZIP_SIGNATURE = b"PK\x03\x04"
_FIRST_NAME_OFFSET = 30  # The size of the fixed part of a zip entry's local header.
_REPAIR_STEP = "Copy it again, or train it again."


def save(router: Predictor, path: Path | str) -> None:
    """Write the fitted `router` to `path` atomically. Only another model file is replaced."""
    from ticket_router.portable.file import format_model
    from ticket_router.portable.predictor import PortablePredictor

    router.check_fitted()
    path = Path(path)
    check_destination(path)
    if isinstance(router, PortablePredictor):
        write_atomic(path, format_model(router).encode())
        return
    header, arrays = serialize_predictor(router)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        # A ZipInfo has a fixed date, so one router always gives the same bytes.
        archive.writestr(zipfile.ZipInfo(HEADER_NAME), json.dumps(asdict(header), indent=2))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as entry:
                np.save(entry, array, allow_pickle=False)
    write_atomic(path, buffer.getvalue())


def load(path: Path | str) -> Router:
    """Read the model file `path` as a scikit-learn estimator. Nothing in the file is executed."""
    from ticket_router.router import Router

    return Router.from_predictor(load_predictor(path))


def load_predictor(path: Path | str, *, use_cache: bool = False) -> Predictor:
    """Read the model file `path` for inference only, without importing scikit-learn or SciPy.

    The result is a `Router` without `fit`, `score` or `pipeline_`.

    Args:
        path: The model file.
        use_cache: Keep a portable model's parsed form in the user's cache, so that the next
            process loads it sooner. It has no effect on a default model.
    """
    path = Path(path)
    if not path.is_file():
        raise UserError(f"There is no model file {path}.", "Make one with `ticket-router train`.")
    with path.open("rb") as file:
        prefix = file.read(_FIRST_NAME_OFFSET + len(HEADER_NAME))
    if not _has_model_signature(prefix):
        raise UserError(
            f"{path} is not a ticket-router model, or its start is damaged.",
            "Name the model first, then the tickets. `ticket-router train` makes a model.",
        )
    if not prefix.startswith(_ZIP_SIGNATURE):
        from ticket_router.portable.file import read_model

        return read_model(path, use_cache=use_cache)
    try:
        header, arrays = _read_archive(path)
        model = deserialize_predictor(header, arrays)
        if model.embeddings and load_encoder().sha256 != header.encoder_sha256:
            raise UserError(
                f"{path} was trained with a different embedding model.",
                f"Set {DIRECTORY_VARIABLE} as it was for training (unset, it means {REPOSITORY}).",
            )
        # If the arrays do not fit together, fail now rather than partway through the tickets.
        model.route(["a first ticket"])
    except UserError, MemoryError:
        raise
    except Exception as error:  # Damage can surface in zipfile, zlib, json or NumPy.
        raise RecordError(f"The model file {path} is damaged.", _REPAIR_STEP) from error
    return model


def check_destination(path: Path) -> None:
    """Raise UserError if saving to `path` would replace anything but a model."""
    require_replaceable(path, "a ticket-router model", _has_model_signature)


def _has_model_signature(prefix: bytes) -> bool:
    """Recognise a model by its first field or its first entry's name, which survive truncation."""
    if prefix.startswith(_ZIP_SIGNATURE):
        return prefix.startswith(HEADER_NAME.encode(), _FIRST_NAME_OFFSET)
    from ticket_router.portable.file import has_signature

    return has_signature(prefix)


def _read_archive(path: Path) -> tuple[Header, dict[str, Array]]:
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
            raise ValueError(f"the entries exceed {MAX_BYTES} bytes")
        data = json.loads(archive.read(HEADER_NAME))
        require_supported_version(path, data["format_version"], FORMAT_VERSION)
        header = convert_record(data, Header, f"The model file {path} is damaged", _REPAIR_STEP)
        # Each entry is read whole, so that its checksum is verified before it is parsed.
        arrays = {
            name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)))
            for name in archive.namelist()
            if name != HEADER_NAME
        }
    return header, arrays
