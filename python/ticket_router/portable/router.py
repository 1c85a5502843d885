"""The portable model as a scikit-learn classifier."""

from __future__ import annotations  # So that signatures can be inspected without Pipeline.

from typing import TYPE_CHECKING

from ticket_router.portable.learner import C, PortableLearner
from ticket_router.portable.predictor import PortablePredictor
from ticket_router.router import Router
from ticket_terms import extract_terms, extract_words

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline


class PortableRouter(PortablePredictor, Router):
    """A Router that `model_file.save` writes as a portable model."""

    learner = PortableLearner()

    @property
    def pipeline_(self) -> Pipeline:
        """The fitted steps from a text to its scores: a TfidfVectorizer, then linear SVMs."""
        # These import most of SciPy, which training and routing do not need.
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.pipeline import Pipeline

        from ticket_router.model.pipeline import HardNegativeSVM

        self.check_fitted()
        terms = self.vocabulary_.terms
        vectorizer = TfidfVectorizer(analyzer=analyze_text, vocabulary=terms, binary=True)
        vectorizer.idf_ = self.vocabulary_.idf
        classifier = HardNegativeSVM(C=C, seed=self.seed)
        classifier.classifier_, classifier.classes_ = self.classifier_, self.classes_
        return Pipeline([("terms", vectorizer), ("classifier", classifier)])


def analyze_text(text: str) -> list[str]:
    """Return the terms of `text`. This is an `analyzer` for scikit-learn's vectorizers."""
    return extract_terms(extract_words(text))
