"""Fit a portable model, with the default model's validation, calibration, gate and threshold."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ticket_router.errors import UserError
from ticket_router.fitting.learner import Learner
from ticket_router.model.arrays import Array, CsrArrays, Matrix
from ticket_router.model.classifier import Classifier
from ticket_router.model.predictor import Predictor
from ticket_router.portable.predictor import PortablePredictor
from ticket_router.portable.vocabulary import PortableVocabulary
from triage_common.options import format_option

C = 1.0
MIN_WEIGHT = 0.04
WEIGHT_DECIMALS = 3


class PortableLearner(Learner):
    """Learns named terms, and only the weights that are worth their size in a text file."""

    def create_model(self, **parameters: Any) -> Predictor:
        """Return an unfitted PortablePredictor."""
        if parameters["embeddings"]:
            raise UserError(
                "A portable model cannot use embeddings, which need ONNX Runtime.",
                f"Leave out {format_option('embeddings')} or {format_option('portable')}.",
            )
        model = PortablePredictor(**parameters)
        model.stored_threshold_ = None
        return model

    def learn_terms(
        self, model: Predictor, bodies: Sequence[str]
    ) -> tuple[CsrArrays, PortableVocabulary]:
        """Return the terms of the training `bodies`, and their vocabulary."""
        vocabulary = PortableVocabulary.from_bodies(bodies)
        return vocabulary.encode_bodies(bodies), vocabulary

    def fit_classifier(
        self, features: Matrix, codes: Array, **options: Any
    ) -> tuple[Classifier, Array]:
        """Fit, then prune and round, so that validation measures the weights that are saved."""
        classifier, margins = super().fit_classifier(features, codes, C=C, **options)
        weights = np.array(classifier.coefficients, dtype=float)
        weights[np.abs(weights) < MIN_WEIGHT] = 0
        intercepts = classifier.intercepts.astype(float).round(WEIGHT_DECIMALS)
        return Classifier(weights.round(WEIGHT_DECIMALS), intercepts), margins
