"""The direct call of scikit-learn's private solver, against its public estimator."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

from ticket_router.fitting.liblinear import fit_binary_svm


@pytest.mark.parametrize("seed", [0, 42, 2**32 - 1])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_solution_equals_that_of_linear_svc(seed, is_weighted, capfd):
    generator = np.random.default_rng(seed)
    dense = generator.random((200, 50), dtype=np.float32) * (generator.random((200, 50)) < 0.2)
    features, is_positive = sparse.csr_array(dense), generator.random(200) < 0.3
    sample_weights = np.where(is_positive, 3.0, 1.0) if is_weighted else None
    weights, intercept = fit_binary_svm(
        features, is_positive, sample_weights, C=0.5, tolerance=0.1, seed=seed
    )
    expected = LinearSVC(C=0.5, dual=True, tol=0.1, random_state=seed)
    expected.fit(features, is_positive, sample_weights)
    assert np.array_equal(weights, expected.coef_[0].astype(np.float32))
    assert intercept == expected.intercept_[0]
    assert capfd.readouterr() == ("", "")


def test_training_skips_slow_imports_and_linear_svc_still_works_afterwards():
    script = """
import sys
from ticket_router.training import train
train(["pay my bill", "reset my password"] * 5, ["billing", "account"] * 5)
assert not {"scipy.stats", "sklearn.svm", "typer"} & sys.modules.keys()
from sklearn.svm import LinearSVC
assert LinearSVC().fit([[0], [1]], ["a", "b"]).predict([[2]]) == ["b"]
"""
    subprocess.run([sys.executable, "-c", script], check=True)
