"""Fit a whole router. This module imports scikit-learn late, while another process finds terms."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from ticket_router.errors import UserError
from ticket_router.fitting.examples import check_training_data
from ticket_router.fitting.learner import Learner
from ticket_router.fitting.parallel import start_task
from ticket_router.model.arrays import Array, CsrArrays
from ticket_router.model.inputs import check_lengths, check_seed, convert_to_texts
from ticket_router.model.predictor import Predictor
from ticket_router.model.preprocessing import PREPROCESSING_VERSION
from ticket_router.model.profile import compute_fingerprints
from ticket_router.model.vocabulary import Vocabulary
from ticket_router.threshold import check_precision
from triage_common.options import format_option
from triage_common.progress import Progress

MIN_PARALLEL_CHARACTERS = 200_000
# Each process holds its own copy of the rows that it fits. Above this size, the number of
# processes is limited so that together they hold about as much as a single one could.
MAX_FULLY_PARALLEL_CHARACTERS = 5_000_000
MIN_LABELS_PER_WORKER = 8


def fit_predictor(
    learner: Learner,
    parameters: Mapping[str, Any],
    texts: Iterable[str],
    labels: Iterable[Any],
    validation_set: tuple[Sequence[str], Sequence[Any]] | None,
    workers: int,
    progress: Progress,
) -> Predictor:
    """Return the `learner`'s model with `parameters`, fitted. `Router.fit` describes the rest."""
    model = learner.create_model(**parameters)
    model.columns_, model.preprocessing_version_ = None, PREPROCESSING_VERSION
    check_seed(model.seed)
    check_precision(model.precision)
    if workers < 1:
        raise UserError(f"{format_option('workers')} is {workers}.", "Give 1 or more.")
    prepared, labels = model.prepare_texts(convert_to_texts(texts)), list(labels)
    bodies = [text.body for text in prepared]
    check_training_data(bodies, labels)
    validation_texts, validation_labels = ((), ()) if validation_set is None else validation_set
    given = model.prepare_texts(convert_to_texts(validation_texts))
    check_lengths(given, validation_labels := list(validation_labels))
    model.classes_, codes = np.unique(labels, return_inverse=True)

    character_count = sum(map(len, bodies))
    is_large = character_count > MAX_FULLY_PARALLEL_CHARACTERS
    if character_count < MIN_PARALLEL_CHARACTERS:
        workers = 1
    elif is_large:
        workers = max(min(workers, len(model.classes_) // MIN_LABELS_PER_WORKER), 1)

    def find_terms() -> tuple[CsrArrays, Vocabulary, Array]:
        return *learner.learn_terms(model, bodies), np.unique(compute_fingerprints(bodies))

    def find_groups() -> Array:
        from ticket_router.near_duplicates import cluster

        return cluster([*bodies, *(text.body for text in given)])

    # The thread pools of ONNX Runtime and of rensa, once started, do not survive a fork.
    can_fork = workers > 1 and not is_large and not model.embeddings
    can_fork_rensa = can_fork and "rensa" not in sys.modules
    progress("Embedding the texts" if model.embeddings else "Finding terms")
    with ExitStack() as tasks:
        get_terms = tasks.enter_context(start_task(find_terms, in_child=can_fork))
        from ticket_router.fitting import policy, validation

        # Started after those imports, so that the child inherits SciPy.
        get_groups = tasks.enter_context(start_task(find_groups, in_child=can_fork_rensa))
        terms, model.vocabulary_, model.fingerprints_ = get_terms()

        progress("Fitting on every row")
        data = validation.TrainingSet(prepared, terms.to_matrix(), codes)
        model.classifier_, margins = learner.fit_classifier(
            model.vocabulary_.weight_terms(terms).to_matrix(),
            codes,
            seed=model.seed,
            use_neighbours=model.embeddings,
            worker_count=workers,
        )
        progress("Finding near-duplicates")
        groups = get_groups()

    progress("Validating")
    if validation_set is None:
        method, folds = validation.cross_validate(
            learner,
            model,
            data,
            groups,
            margins,
            worker_count=1 if model.embeddings or is_large else workers,
        )
    else:
        label_codes = {label: code for code, label in enumerate(model.classes_.tolist())}
        true_codes = np.array([label_codes.get(label, -1) for label in validation_labels], int)
        fold = validation.score_validation_set(model, given, true_codes, groups)
        method, folds = "given", [fold]
    progress("Calibrating and choosing the threshold")
    policy.fit_policy(model, data, method, folds)
    return model
