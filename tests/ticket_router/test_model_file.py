import io
import random
import zipfile

import numpy as np
import pytest

from routing_data import VERSION_1_MODEL, get_shared_router, load_part
from ticket_router.column_names import VERSION_1_COLUMNS, ColumnNames
from ticket_router.errors import UserError
from ticket_router.evaluate import teaching_tickets
from ticket_router.model_file import HEADER_NAME, load, load_predictor, save
from ticket_router.router import Router
from ticket_router.training import train


@pytest.fixture
def path(tmp_path):
    save(get_shared_router(), tmp_path / "router.model")
    return tmp_path / "router.model"


def rewrite_entry(path, name, change):
    with zipfile.ZipFile(path) as archive:
        entries = {entry: archive.read(entry) for entry in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for entry, content in entries.items():
            archive.writestr(entry, change(content) if entry == name else content)


def test_loaded_router_decides_the_same_and_saves_the_same_bytes(path):
    before, loaded, texts = path.read_bytes(), load(path), load_part("test").texts
    assert loaded.route(texts) == get_shared_router().route(texts)
    assert loaded.profile_ == get_shared_router().profile_
    save(loaded, path)
    assert path.read_bytes() == before
    assert b"password" not in before


def test_corruption_is_reported_or_has_no_effect(path):
    texts, labels = teaching_tickets()
    router = Router().fit(texts, labels)
    save(router, path)
    good, generator = path.read_bytes(), random.Random(0)
    offsets = [*generator.sample(range(len(good)), 20), *range(0, 90, 9), *range(-500, 0, 25)]
    flipped = [good[:index] + bytes([good[index] ^ 0x55]) + good[index + 1 :] for index in offsets]
    causes = []
    for content in [*flipped, *(good[:index] for index in offsets), good.replace(b"\n", b"\r\n")]:
        path.write_bytes(content)
        try:
            assert load(path).route(texts) == router.route(texts)
        except UserError as error:
            causes.append(error.cause)
    assert len(causes) > len(offsets)
    assert all(str(path) in cause and "damaged" in cause for cause in causes)


def test_pickled_array_is_not_loaded(path):
    pickled = io.BytesIO()
    np.save(pickled, np.array([0.0, 0.0, 0.0], dtype=object))
    rewrite_entry(path, "intercepts.npy", lambda _: pickled.getvalue())
    with pytest.raises(UserError, match="damaged") as error_info:
        load(path)
    assert "allow_pickle" in str(error_info.value.__cause__)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("coefficients", lambda array: array[:-1]),
        ("coefficient_labels", lambda array: array + 1),
        ("coefficient_labels", lambda array: array.astype(float)),
        ("coefficient_starts", lambda array: array[:-1]),
        ("coefficient_starts", lambda array: np.r_[array[:-3], array[-2], array[-3], array[-1]]),
    ],
)
def test_inconsistent_coefficients_are_rejected_on_loading(path, name, change):
    def change_entry(content):
        buffer = io.BytesIO()
        np.save(buffer, change(np.load(io.BytesIO(content))))
        return buffer.getvalue()

    rewrite_entry(path, f"{name}.npy", change_entry)
    with pytest.raises(UserError, match="damaged"):
        load_predictor(path)


def test_newer_format_version_is_rejected(path):
    rewrite_entry(
        path, HEADER_NAME, lambda old: old.replace(b'"format_version": 2', b'"format_version": 9')
    )
    with pytest.raises(UserError, match="format version 9"):
        load(path)


@pytest.mark.parametrize("content", [b"text,label\n", b"PK\x03\x04" + bytes(99)])
def test_only_a_model_is_replaced(path, content):
    path.write_bytes(content)
    with pytest.raises(UserError, match="will not be replaced"):
        save(get_shared_router(), path)
    assert path.read_bytes() == content


def test_full_disk_leaves_the_old_model(path):
    resource = pytest.importorskip("resource")
    before, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) // 2, limits[1]))
    try:
        with pytest.raises(UserError, match="Cannot write"):
            save(get_shared_router(), path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_predictor_and_its_pipeline_agree_with_the_saved_router(path):
    texts = [*load_part("test").texts, "how much water does a camel drink"]
    assert load_predictor(path).route(texts) == get_shared_router().route(texts)
    assert np.array_equal(load(path).pipeline_.decision_function(texts), load(path).scores(texts))


@pytest.mark.parametrize("columns", [None, ColumnNames(("Subject", "Body"), "Team", None)])
def test_columns_are_stored(path, columns):
    save(train(*teaching_tickets(), columns=columns).router, path)
    assert load(path).columns_ == columns


def test_version_1_model_keeps_its_behaviour_when_saved_again(path):
    texts = ["see https://x.test/issues/1234567890", "see https://x.test/issues/<phone>"]
    save(load(VERSION_1_MODEL), path)
    for router in (load(VERSION_1_MODEL), load(path)):
        assert (router.columns_, router.gate_) == (VERSION_1_COLUMNS, None)
        assert np.array_equal(*router.scores(texts))
        assert np.array_equal(*router.pipeline_.decision_function(texts))
    assert not np.array_equal(*get_shared_router().scores(texts))


def test_header_error_names_key_type_and_value(path):
    rewrite_entry(path, HEADER_NAME, lambda old: old.replace(b'"seed": 42', b'"seed": "x"'))
    with pytest.raises(UserError, match=r"damaged: settings.seed: Expected `int`.*'x'"):
        load(path)
