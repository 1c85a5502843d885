from importlib.metadata import version

import pytest

from triage_common.versions import get_package_version


@pytest.mark.parametrize("name", ["triagelab", "scikit-learn", "numpy", "scipy"])
def test_version_equals_that_of_the_standard_library(name):
    assert get_package_version(name) == version(name)
