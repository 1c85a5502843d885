"""Convert a Predictor to and from a header record and named arrays."""

from dataclasses import dataclass, fields

import numpy as np

from ticket_router.calibration import Calibration
from ticket_router.column_names import VERSION_1_COLUMNS, ColumnNames
from ticket_router.model.arrays import Array, CsrArrays
from ticket_router.model.classifier import Classifier
from ticket_router.model.embeddings import load_encoder
from ticket_router.model.gate import Gate
from ticket_router.model.lazy_matrix import LazyMatrix
from ticket_router.model.neighbours import NeighbourIndex
from ticket_router.model.predictor import Predictor
from ticket_router.model.preprocessing import PREPROCESSING_VERSION
from ticket_router.model.profile import Profile, Validation
from ticket_router.model.vocabulary import Vocabulary

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Settings:
    """The Predictor's parameters."""

    embeddings: bool
    precision: float
    seed: int


@dataclass(frozen=True)
class GateRecord:
    """The gate's fields, except for its weights, which are an array."""

    intercept: float
    cutoffs: tuple[float | None, ...]


@dataclass(frozen=True)
class Header:
    """The JSON part of a model file. The defaults are the behaviour of format version 1."""

    format_version: int
    settings: Settings
    labels: tuple[str | int | float | bool, ...]
    rows: int
    calibration: Calibration
    validation: Validation
    profile: Profile
    encoder_sha256: str | None
    preprocessing_version: int = 1
    columns: ColumnNames | None = VERSION_1_COLUMNS
    gate: GateRecord | None = None


def serialize_predictor(model: Predictor) -> tuple[Header, dict[str, Array]]:
    """Return the header and the arrays that describe `model`."""
    gate, classifier = model.gate_, model.classifier_
    header = Header(
        format_version=FORMAT_VERSION,
        settings=Settings(bool(model.embeddings), float(model.precision), int(model.seed)),
        labels=tuple(model.classes_.tolist()),
        rows=model.vocabulary_.row_count,
        calibration=model.calibration_,
        validation=model.validation_,
        profile=model.profile_,
        encoder_sha256=load_encoder().sha256 if model.embeddings else None,
        preprocessing_version=model.preprocessing_version_,
        columns=model.columns_,
        gate=GateRecord(gate.intercept, gate.cutoffs) if gate else None,
    )
    coefficients = np.asarray(classifier.coefficients)
    feature_count, label_count = coefficients.shape
    nonzero = np.flatnonzero(coefficients != 0)
    row_starts = np.searchsorted(nonzero, np.arange(feature_count + 1) * label_count)
    arrays = {
        "terms": model.vocabulary_.columns,
        "term_counts": model.vocabulary_.document_counts,
        "coefficients": coefficients.take(nonzero),
        "coefficient_labels": (nonzero % label_count).astype(np.int16),
        "coefficient_starts": row_starts.astype(np.int32),
        "intercepts": classifier.intercepts,
        "fingerprints": model.fingerprints_,
    }
    if classifier.neighbours:
        arrays |= vars(classifier.neighbours)
    if gate:
        arrays["gate_weights"] = gate.weights
    return header, arrays


def deserialize_predictor(header: Header, arrays: dict[str, Array]) -> Predictor:
    """Return the Predictor that `header` and `arrays` describe.

    Raises:
        ValueError, LookupError: If they are inconsistent.
    """
    _check_consistency(header, arrays)
    model = Predictor(**vars(header.settings))
    model.classes_ = np.array(header.labels)
    model.columns_ = header.columns
    model.preprocessing_version_ = header.preprocessing_version
    model.calibration_ = header.calibration
    model.validation_ = header.validation
    model.profile_ = header.profile
    model.fingerprints_ = arrays["fingerprints"]
    model.vocabulary_ = Vocabulary(arrays["terms"], arrays["term_counts"], header.rows)
    model.gate_ = Gate(arrays["gate_weights"], **vars(header.gate)) if header.gate else None

    coefficients = CsrArrays(
        arrays["coefficients"].astype(np.float32, copy=False),
        arrays["coefficient_labels"],
        arrays["coefficient_starts"],
        (len(arrays["terms"]), len(header.labels)),
    )
    neighbours = None
    if model.embeddings:
        neighbours = NeighbourIndex(*(arrays[field.name] for field in fields(NeighbourIndex)))
    model.classifier_ = Classifier(LazyMatrix(coefficients), arrays["intercepts"], neighbours)
    return model


def _check_consistency(header: Header, arrays: dict[str, Array]) -> None:
    per_label = [header.profile.label_counts, header.profile.predicted_shares, arrays["intercepts"]]
    per_feature = [arrays["term_counts"]]
    if header.gate:
        per_label.append(header.gate.cutoffs)
        per_feature.append(arrays["gate_weights"])
    label_indexes, starts = arrays["coefficient_labels"], arrays["coefficient_starts"]
    checks = {
        "a per-label list has the wrong length": {*map(len, per_label)} == {len(header.labels)},
        "a per-term array has the wrong length": {*map(len, per_feature)} == {len(arrays["terms"])},
        "an index is not an integer": label_indexes.dtype.kind == starts.dtype.kind == "i",
        "a label index is out of range": (
            label_indexes.min(initial=0) >= 0 and label_indexes.max(initial=0) < len(header.labels)
        ),
        "coefficient_starts does not divide the coefficients among the terms": (
            starts.shape == (len(arrays["terms"]) + 1,)
            and starts[0] == 0
            and np.all(starts[:-1] <= starts[1:])
            and arrays["coefficients"].shape == label_indexes.shape == (starts[-1],)
        ),
        "an array holds NaN or infinity": all(np.isfinite(a).all() for a in arrays.values()),
        "temperature is not positive": header.calibration.temperature > 0,
        "precision is out of range": 0 < header.settings.precision < 1,
        "preprocessing_version is unknown": (
            1 <= header.preprocessing_version <= PREPROCESSING_VERSION
        ),
    }
    for problem, is_valid in checks.items():
        if not is_valid:
            raise ValueError(problem)
