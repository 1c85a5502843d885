"""Convert a PortablePredictor to and from the text of a portable model."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import msgspec
import numpy as np

from ticket_audit import AuditError, read_csv
from ticket_router.calibration import Calibration
from ticket_router.column_names import ColumnNames
from ticket_router.model.arrays import CsrArrays
from ticket_router.model.classifier import Classifier
from ticket_router.model.gate import Gate
from ticket_router.model.lazy_matrix import LazyMatrix
from ticket_router.model.preprocessing import PREPROCESSING_VERSION
from ticket_router.model.profile import Profile, Validation
from ticket_router.portable.predictor import PortablePredictor
from ticket_router.portable.vocabulary import PortableVocabulary
from ticket_terms import FORMAT_NAME, FORMAT_VERSION
from triage_common.cache import DiskCache, compute_digest, get_cache_directory
from triage_common.csv_output import format_csv
from triage_common.records import RecordError, convert_record
from triage_common.versions import get_package_version

TRAINING_RECORD = "meta:training"
NO_THRESHOLD = 2
GATE_DECIMALS = 6
MAX_CACHE_BYTES = 128 * 2**20

# A spreadsheet pads the first record to the longest one's width, or changes the delimiter.
_SPREADSHEET_START = re.compile(rf'\ufeff?"?{FORMAT_NAME}"?(?:,[^,\r\n]+(?:,(?:"")?)+[\r\n]|[;\t])')


@dataclass(frozen=True)
class TrainingRecord:
    """What `test` and `drift` need beyond the model. It is stored as JSON in TRAINING_RECORD."""

    precision: float = 0.97
    seed: int = 42
    ticket_count: int | None = None
    columns: ColumnNames | None = None
    validation: Validation = Validation("none", 0, None, None, 0.0)  # noqa: RUF009 (It is frozen.)
    profile: Profile | None = None
    fingerprints: str = ""


class _ParsedModel(msgspec.Struct):
    """A validated model, in a form that is quick to decode. The weights are in CSR order."""

    calibration: Calibration
    threshold: float
    training: TrainingRecord
    labels: list[str]
    intercepts: list[float]
    gate_cutoffs: tuple[float | None, ...]
    terms: list[str]
    idf: list[float]
    gate_weights: list[float]
    weight_counts: list[int]
    weight_labels: bytes
    weights: bytes


def has_signature(prefix: bytes) -> bool:
    """Return whether a file that starts with `prefix` is a portable model."""
    return prefix.removeprefix(BOM_UTF8).removeprefix(b'"').startswith(FORMAT_NAME.encode())


def format_model(model: PortablePredictor) -> str:
    """Return the text of the fitted `model`."""
    records = _build_records(model)
    return format_csv(next(records), records)


def _build_records(model: PortablePredictor) -> Iterator[list[str]]:
    calibration, vocabulary, gate = model.calibration_, model.vocabulary_, model.gate_
    yield [FORMAT_NAME, FORMAT_VERSION]
    yield ["calibration", *map(_format_number, asdict(calibration).values())]
    yield ["threshold", _format_number(model.threshold_ or NO_THRESHOLD)]
    for index, label in enumerate(model.classes_.tolist()):
        cutoff = ""
        if gate and (value := gate.cutoffs[index]) is not None:
            cutoff = _format_number(value - gate.intercept)
        yield [f"label:{label}", _format_number(model.classifier_.intercepts[index]), cutoff]
    for index, weights in enumerate(np.asarray(model.classifier_.coefficients)):
        gate_weight = _format_number(gate.weights[index], GATE_DECIMALS) if gate else "0"
        record = [vocabulary.terms[index], _format_number(vocabulary.idf[index]), gate_weight]
        for label_index in np.flatnonzero(weights).tolist():
            record += [str(label_index), _format_number(weights[label_index])]
        yield record
    training = TrainingRecord(
        float(model.precision),
        int(model.seed),
        vocabulary.row_count,
        model.columns_,
        model.validation_,
        model.profile_,
        model.fingerprints_.astype("<u8").tobytes().hex(),
    )
    yield [TRAINING_RECORD, json.dumps(asdict(training))]
    yield ["end", str(len(model.classes_) + len(vocabulary.terms))]


def read_model(path: Path, *, use_cache: bool = False) -> PortablePredictor:
    """Read the portable model at `path`, or raise RecordError.

    Args:
        path: The model file.
        use_cache: Keep the parsed model in the user's cache, keyed by the file's content. Parsing
            takes several times as long as the rest of routing one ticket.
    """
    if not use_cache:
        return _build_predictor(_parse_file(path))
    cache = DiskCache(get_cache_directory("portable-models"), MAX_CACHE_BYTES)
    content = path.read_bytes()
    key = compute_digest(get_package_version("triagelab"), content)
    with suppress(msgspec.DecodeError):  # A miss, or an entry with other fields.
        return _build_predictor(msgspec.msgpack.decode(cache.get(key) or b"", type=_ParsedModel))
    parsed = _parse_file(path)
    # MessagePack cannot hold every integer or string that JSON can, in an edited training record.
    with suppress(OSError, OverflowError, UnicodeError):
        if path.read_bytes() == content:  # Otherwise it was replaced during parsing.
            cache.directory.mkdir(0o700, parents=True, exist_ok=True)  # Terms are tickets' words.
            cache.put(key, msgspec.msgpack.encode(parsed))
    return _build_predictor(parsed)


def _parse_file(path: Path) -> _ParsedModel:
    try:
        return _parse_records(list(read_csv(str(path))))
    except AuditError as error:
        if _SPREADSHEET_START.match(path.read_bytes().decode(errors="replace")):
            raise RecordError(
                f"Cannot load {path}: a spreadsheet saved it, and changed its format. "
                "No language's `route` program would load it.",
                "Use the original file, or train it again. To edit a model, use a text editor.",
            ) from error
        cause, _, next_step = str(error).partition("; ")
        raise RecordError(f"Cannot load {path}: {cause}.", f"{next_step.capitalize()}.") from error


def _parse_records(records: Sequence[Sequence[str]]) -> _ParsedModel:
    from ticket_route import parse_model  # A cached model does not need it.

    parsed = parse_model(records)
    entries = [entry for term in parsed.terms for entry in term.weights]
    return _ParsedModel(
        calibration=Calibration(parsed.temperature, parsed.slope, parsed.shift),
        threshold=parsed.threshold,
        training=_find_training_record(records, len(parsed.labels)),
        labels=[label.name for label in parsed.labels],
        intercepts=[label.intercept for label in parsed.labels],
        gate_cutoffs=tuple(
            None if np.isinf(label.gate_cutoff) else label.gate_cutoff for label in parsed.labels
        ),
        terms=[*parsed.vocabulary],
        idf=[idf for _, idf in parsed.vocabulary.values()],
        gate_weights=[term.gate_weight for term in parsed.terms],
        weight_counts=[len(term.weights) for term in parsed.terms],
        weight_labels=np.array([label_index for label_index, _ in entries], "<i4").tobytes(),
        weights=np.array([weight for _, weight in entries], "<f8").tobytes(),
    )


def _build_predictor(parsed: _ParsedModel) -> PortablePredictor:
    training = parsed.training
    model = PortablePredictor(training.precision, training.seed)
    model.classes_ = np.array(parsed.labels)
    model.columns_ = training.columns
    model.preprocessing_version_ = PREPROCESSING_VERSION
    model.calibration_ = parsed.calibration
    model.stored_threshold_ = parsed.threshold
    model.validation_ = training.validation
    model.profile_ = training.profile or Profile((), (), {})
    model.fingerprints_ = np.frombuffer(bytes.fromhex(training.fingerprints), dtype="<u8")
    model.vocabulary_ = PortableVocabulary.from_idf(
        parsed.terms, np.array(parsed.idf), training.ticket_count
    )
    coefficients = CsrArrays(
        np.frombuffer(parsed.weights, "<f8"),
        np.frombuffer(parsed.weight_labels, "<i4"),
        np.cumsum([0, *parsed.weight_counts]),
        (len(parsed.terms), len(parsed.labels)),
    )
    model.classifier_ = Classifier(LazyMatrix(coefficients), np.array(parsed.intercepts))
    gate = Gate(np.array(parsed.gate_weights), 0.0, parsed.gate_cutoffs)
    model.gate_ = gate if any(cutoff is not None for cutoff in gate.cutoffs) else None
    return model


def _find_training_record(records: Sequence[Sequence[str]], label_count: int) -> TrainingRecord:
    """Return the stored record. One that is absent or damaged is empty, as the ports ignore it."""
    with suppress(LookupError, ValueError, RecordError):
        text = next((record[1] for record in records if record[0] == TRAINING_RECORD), "")
        training = convert_record(json.loads(text), TrainingRecord, TRAINING_RECORD)
        profile = training.profile
        if (
            profile
            and len(profile.label_counts) == len(profile.predicted_shares) == label_count
            and len(bytes.fromhex(training.fingerprints)) % 8 == 0
            and 0 < training.precision < 1
        ):
            return training
    return TrainingRecord()


def _format_number(value: float, decimals: int = 9) -> str:
    return f"{value:z.{decimals}f}".rstrip("0").removesuffix(".")
