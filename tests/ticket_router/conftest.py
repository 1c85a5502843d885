import pytest


@pytest.fixture(autouse=True, scope="module")
def _isolate_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRIAGELAB_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
