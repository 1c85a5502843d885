"""Fit one linear SVM with the liblinear solver inside scikit-learn, exactly as LinearSVC does.

LinearSVC itself is not used, for two reasons. Importing it imports most of SciPy, which takes
longer than fitting a small model. And it validates its input on each of the hundreds of fits in one
training, which takes a third as long as solving. `_liblinear` is private, so a test compares the
two.
"""

import threading
from functools import lru_cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType

import numpy as np

from ticket_router.model.arrays import Array, Matrix

# LinearSVC's defaults.
_DUAL_SQUARED_HINGE_SOLVER = 1
_INTERCEPT_SCALING = 1.0
_MAX_ITERATIONS = 1_000
_REGRESSION_EPSILON = 0.1

# liblinear shuffles with one generator for the whole process, so concurrent fits in threads
# would make each other's results depend on timing.
_SOLVER_LOCK = threading.Lock()


def _load_extension() -> ModuleType:
    """Load `sklearn.svm._liblinear` without executing the package `sklearn.svm`."""
    name, package = "sklearn.svm._liblinear", find_spec("sklearn.svm")
    spec = PathFinder.find_spec(name, package.submodule_search_locations) if package else None
    if spec is None or spec.loader is None:
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


_extension = _load_extension()


def fit_binary_svm(
    features: Matrix,
    is_positive: Array,
    sample_weights: Array | None,
    *,
    C: float,
    tolerance: float,
    seed: int,
) -> tuple[Array, float]:
    """Return the float32 weights and the intercept of an SVM with squared hinge loss.

    Args:
        features: The rows, with int32 indices.
        is_positive: A mask of the rows of the positive class. Both classes must occur.
        sample_weights: One for each row, or None for equal weights.
        C: The inverse regularisation strength.
        tolerance: The solver's stopping tolerance.
        seed: The random seed of the solver.
    """
    with _SOLVER_LOCK:
        _extension.set_verbosity_wrap(0)
        (solution,), _ = _extension.train_wrap(
            X=features,
            Y=is_positive.astype(np.float64),
            is_sparse=True,
            solver_type=_DUAL_SQUARED_HINGE_SOLVER,
            eps=tolerance,
            bias=_INTERCEPT_SCALING,
            C=C,
            class_weight=np.ones(2),
            max_iter=_MAX_ITERATIONS,
            random_seed=_derive_solver_seed(seed),
            epsilon=_REGRESSION_EPSILON,
            sample_weight=np.ones(len(is_positive)) if sample_weights is None else sample_weights,
        )
    return solution[:-1].astype(np.float32), float(solution[-1])


@lru_cache
def _derive_solver_seed(seed: int) -> int:
    return np.random.RandomState(seed).randint(np.iinfo(np.int32).max)
