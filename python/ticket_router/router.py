"""The router as a scikit-learn classifier."""

from __future__ import annotations  # So that signatures can be inspected without Pipeline.

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from ticket_router.fitting.fit import fit_predictor
from ticket_router.fitting.learner import Learner
from ticket_router.model.predictor import Decision, Predictor
from ticket_router.portable.predictor import PortablePredictor
from triage_common.progress import Progress, ignore_progress

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

__all__ = ["Decision", "Router"]


class Router(ClassifierMixin, BaseEstimator, Predictor):  # type: ignore[misc]
    """A classifier of texts, with calibrated probabilities and a threshold for human review.

    `Predictor` describes the parameters, the fitted attributes and the inference methods.
    """

    learner = Learner()

    @staticmethod
    def from_predictor(predictor: Predictor) -> Router:
        """Return a fitted Router, or PortableRouter, that shares the state of `predictor`."""
        from ticket_router.portable.router import PortableRouter  # It extends this class.

        router = PortableRouter() if isinstance(predictor, PortablePredictor) else Router()
        router.__dict__.update(vars(predictor))
        return router

    def fit(
        self,
        X: Iterable[str],
        y: Iterable[Any],
        validation_set: tuple[Sequence[str], Sequence[Any]] | None = None,
        progress: Progress = ignore_progress,
        *,
        workers: int = 1,
    ) -> Self:
        """Fit, calibrate and set the threshold. For rows with gaps, use `training.train`.

        Args:
            X: The texts.
            y: Their labels, none of them blank.
            validation_set: Texts and labels to calibrate on. The default is cross-validation.
            progress: Called with the name of each step.
            workers: The most processes to use, on Linux. It does not affect the result. Above 1
                the calling process is forked, so no other thread may be at work.
        """
        parameters = Predictor.get_params(self)
        fitted = fit_predictor(self.learner, parameters, X, y, validation_set, workers, progress)
        self.__dict__.update(vars(fitted))
        return self

    @property
    def pipeline_(self) -> Pipeline:
        """The fitted steps `redact`, `terms`, `weights` and `classifier`, sharing its arrays."""
        from ticket_router.model.pipeline import router_pipeline  # It imports most of SciPy.

        self.check_fitted()
        pipeline = router_pipeline(self.seed, embeddings=self.embeddings)
        pipeline.set_params(redact__kw_args={"version": self.preprocessing_version_})
        pipeline["weights"].vocabulary_ = self.vocabulary_
        pipeline["classifier"].classifier_ = self.classifier_
        pipeline["classifier"].classes_ = self.classes_
        return pipeline

    def check_fitted(self) -> None:
        """Raise NotFittedError before `fit`."""
        check_is_fitted(self)
