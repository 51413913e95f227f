"""Files whose archives are whole, with right checksums, but whose content is not what was saved."""

import io
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
import skops.io
from scipy import sparse
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from automl_imb import ModelFileError, load
from automl_imb.limits import LIMITS
from automl_imb.model.checks.loading import load_checked
from automl_imb_plugins import (
    ASWBoostClassifier,
    BalancedBoostClassifier,
    KernelMachineClassifier,
    LightGBMClassifier,
    RBFSVMClassifier,
)
from automl_imb_plugins.classifiers.boosting.catboost import CatBoostClassifier
from automl_imb_plugins.classifiers.boosting.xgboost import XGBoostClassifier
from automl_imb_plugins.classifiers.forests import estimators as forests
from tests.support import ROOT, blobs, several

X, Y = several((60, 30, 20))
CODED = np.column_stack([X, Y ^ (X[:, 0] > 2)])


def entries(archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def packed(parts, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def as_npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def with_array(parts, is_wanted, change):
    """The same entries, with a change to the last of the wanted arrays."""
    arrays = {name: np.load(io.BytesIO(content)) for name, content in parts.items() if name.endswith(".npy")}
    name = [name for name, array in arrays.items() if is_wanted(array)][-1]
    return parts | {name: as_npy(change(arrays[name]))}


def having(field):
    return lambda array: field in (array.dtype.names or ()) and len(array) > 2


def setting(field, value, at=0):
    def change(array):
        array[field][at] = value
        return array

    return change


def opened(parts):
    archive = packed(parts)
    return load_checked(archive, skops.io.get_untrusted_types(data=archive), {})


def stored(estimator):
    return entries(skops.io.dumps(estimator))


def rewritten(number, change, method=zipfile.ZIP_STORED):
    """A stored model whose inner entries have gone through ``change``."""
    outer = entries((ROOT / "tests" / "stored" / f"model-format-{number}" / "model.zip").read_bytes())
    inner = packed(change(entries(outer["model.skops"])), method)
    Path("model.zip").write_bytes(packed(outer | {"model.skops": inner}))
    return "model.zip"


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_tree_that_loops_is_found_in_each_format(number):
    path = rewritten(number, lambda parts: with_array(parts, having("left_child"), setting("left_child", 0)))
    with pytest.raises(ModelFileError, match=r"model.zip cannot be opened: it is damaged \(a node of a tree leads"):
        load(path)


@pytest.mark.parametrize(
    "estimator",
    [
        DecisionTreeClassifier(random_state=0),
        RandomForestClassifier(3, random_state=0),
        GradientBoostingClassifier(n_estimators=2, random_state=0),
        forests.ExtraTreesClassifier(3, random_state=0),
    ],
    ids=lambda each: type(each).__name__,
)
def test_each_kind_of_damage_to_a_tree_is_found(estimator):
    parts = stored(estimator.fit(X, Y))
    np.testing.assert_array_equal(opened(parts).predict(X), estimator.predict(X))
    changes = [
        *(setting("left_child", value) for value in (0, -1, -7, 2, 10**9)),
        *(setting("right_child", value) for value in (0, -1, 1, 2**62)),
        *(setting("feature", value) for value in (-2, X.shape[1], 10**9)),
        setting("threshold", np.nan),
        setting("n_node_samples", 10**9),
        lambda nodes: nodes[:-1],
        lambda nodes: nodes[:0],
    ]
    for change in changes:
        with pytest.raises(ValueError, match=r"damaged|value array"):  # The second is scikit-learn's own finding.
            opened(with_array(parts, having("left_child"), change))


def test_a_tree_with_more_outputs_than_numbers_of_classes_is_never_built():
    parts = stored(DecisionTreeClassifier().fit(X, Y))
    with pytest.raises(ModelFileError, match="a number of classes for each of its outputs"):
        opened(with_array(parts, lambda array: array.tolist() == [3], lambda array: array[:0]))


@pytest.mark.parametrize("change", [lambda each: each[:2], lambda each: each + np.array([0, 0, 2])])
def test_a_forests_list_of_trees_must_match_its_nodes(change):
    def lists_trees(array):
        return array.shape == (3, 3) and array.dtype.kind == "i"

    path = rewritten(3, lambda parts: with_array(parts, lists_trees, change))
    with pytest.raises(ModelFileError, match="damaged"):
        load(path)


@pytest.mark.parametrize(
    ("estimator", "field", "value"),
    [
        (HistGradientBoostingClassifier(max_iter=2), "left", 0),
        (HistGradientBoostingClassifier(max_iter=2), "right", 10**6),
        (HistGradientBoostingClassifier(max_iter=2), "feature_idx", 3),
        (HistGradientBoostingClassifier(max_iter=2), "is_categorical", 1),
        (KNeighborsClassifier(algorithm="kd_tree", leaf_size=5), "idx_end", 10**6),
        (KNeighborsClassifier(algorithm="ball_tree", leaf_size=5), "idx_start", -9),
    ],
)
def test_scikit_learns_other_trees_are_checked(estimator, field, value):
    parts = stored(estimator.fit(X, Y))
    np.testing.assert_array_equal(opened(parts).predict(X), estimator.predict(X))
    with pytest.raises(ModelFileError, match="damaged"):
        opened(with_array(parts, having(field), setting(field, value)))


def first_stump(column, value):
    def change(models):
        models[0][0, column] = value
        return models

    return change


def stray_learner(model):
    model.estimators_[0][0].stump_ = np.array([-1.0, 0, 1, -1])
    return model


def shorter(array):
    return array[:-1]


def narrower(array):
    return array[:, :-1]


@pytest.mark.parametrize(
    ("estimator", "name", "change"),
    [
        *((ASWBoostClassifier(), "estimators_", first_stump(0, value)) for value in (-1, 3, 0.5, np.nan)),
        (ASWBoostClassifier(), "estimators_", first_stump(1, np.nan)),
        (ASWBoostClassifier(), "estimators_", first_stump(2, 40)),
        (ASWBoostClassifier(), "estimator_weights_", lambda votes: [each[:1] for each in votes]),
        (BalancedBoostClassifier("undersample", 2, 0), "model_", stray_learner),
        (RBFSVMClassifier(), "dual_coef_", narrower),
        (RBFSVMClassifier(), "support_vectors_", narrower),
        (KernelMachineClassifier(), "dual_coef_", shorter),
        (KernelMachineClassifier(diagonal=False), "rows_", narrower),
        (XGBoostClassifier(2), "trees_", lambda trees: trees[:900] + bytes([trees[900] ^ 1]) + trees[901:]),
        (CatBoostClassifier(2), "trees_", shorter),
        (LightGBMClassifier(2), "n_features_in_", lambda count: count - 1),
        (DecisionTreeClassifier(), "n_features_in_", lambda count: count - 1),
        (GradientBoostingClassifier(n_estimators=2), "n_features_in_", lambda count: count - 1),
        (GradientBoostingClassifier(n_estimators=2), "estimators_", lambda trees: np.hstack([trees, trees])),
        (KNeighborsClassifier(algorithm="brute"), "_y", lambda codes: codes + 10**6),
        (KNeighborsClassifier(algorithm="brute"), "_y", shorter),
        (SVC(), "_n_support", lambda counts: counts * 1000),
        (SVC(), "_dual_coef_", narrower),
    ],
)
def test_fitted_state_that_does_not_fit_together_is_found(estimator, name, change):
    estimator.fit(X, Y)
    np.testing.assert_array_equal(opened(stored(estimator)).predict(X), estimator.predict(X))
    setattr(estimator, name, change(getattr(estimator, name)))
    with pytest.raises(ModelFileError, match="damaged"):
        opened(stored(estimator))


@pytest.mark.parametrize("name", [b"left_children", b"split_indices", b"right_children", b"split_type"])
@pytest.mark.parametrize("at", [0, 8])
def test_xgboosts_trees_are_checked_in_a_format_that_has_no_checksum(name, at):
    """The byte that changes is the first of an array's length, or of its content."""
    model = XGBoostClassifier(3).fit(X, Y)
    del model.checksum_
    np.testing.assert_array_equal(opened(stored(model)).predict(X), model.predict(X))
    trees = bytearray(model.trees_)
    trees[trees.index(name) + len(name) + len(b"[$l#L") + at] = 9
    model.trees_ = bytes(trees)
    with pytest.raises(ModelFileError, match="damaged"):
        opened(stored(model))


def test_a_sparse_matrix_that_points_outside_itself_is_found():
    matrix = sparse.csr_matrix(np.eye(3))
    matrix.indices[1] = 10**6
    with pytest.raises(ModelFileError, match="damaged"):
        opened(stored([matrix]))


@pytest.fixture(scope="module")
def booster():
    """The stored entries of a model with splits on numbers and on a category, and its text."""
    model = LightGBMClassifier(3, colsample_bytree=1, categorical=[3], random_state=0).fit(CODED, Y)
    text = model.booster_.model_to_string()
    assert "cat_threshold" in text
    return stored(model), text


def with_text(parts, old, new):
    quoted = [json.dumps(json.dumps(text)).encode() for text in (old, new)]
    assert quoted[0] in parts["schema.json"]
    return parts | {"schema.json": parts["schema.json"].replace(*quoted)}


def with_offsets(text):
    sizes = [len(block) for block in re.split(r"(?=Tree=\d)", text.partition("end of trees")[0])[1:]]
    return re.sub("tree_sizes=.*", f"tree_sizes={' '.join(map(str, sizes))}", text)


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        *((r"left_child=-?\d+", f"left_child={value}") for value in (0, 99, -99, 10**30, "x")),
        *((r"split_feature=\d+", f"split_feature={value}") for value in (4, -1)),
        *((r"num_leaves=\d+", f"num_leaves={value}") for value in (0, 2000, 2 * 10**9)),
        (r"leaf_value=\S+", "leaf_value=nan"),
        (r"leaf_value=\S+ ", "leaf_value="),
        (r"\nthreshold=.*", ""),
        (r"decision_type=\d+", "decision_type=77"),
        (r"decision_type=2", "decision_type=1"),
        (r"cat_boundaries=0 \d+", "cat_boundaries=0 9000"),
        (r"num_tree_per_iteration=3", "num_tree_per_iteration=0"),
        (r"max_feature_idx=3", "max_feature_idx=0"),
        (r"(?s)Tree=8.*", ""),
    ],
)
def test_lightgbms_text_is_checked_before_it_is_parsed(booster, pattern, replacement):
    parts, text = booster
    damaged = with_offsets(re.sub(pattern, replacement, text, count=1))
    assert damaged != text
    with pytest.raises(ModelFileError, match="damaged"):
        opened(with_text(parts, text, damaged))


def test_lightgbms_offsets_are_checked(booster):
    parts, text = booster
    with pytest.raises(ModelFileError, match="wrong offsets"):
        opened(with_text(parts, text, text.replace("tree_sizes=", "tree_sizes=9")))


@pytest.mark.parametrize(
    "options",
    [{"min_child_samples": 500}, {"linear_tree": True}, {"boosting_type": "dart"}, {"zero_as_missing": True}],
)
def test_sound_lightgbm_models_of_any_kind_open(options):
    from lightgbm import LGBMClassifier

    rows, y = blobs()
    rows[::3, 1] = np.nan
    rows[y == 1, 2] = np.nan
    model = LGBMClassifier(n_estimators=4, verbose=-1, n_jobs=1, **options).fit(rows, y)
    np.testing.assert_array_equal(opened(stored(model)).predict_proba(rows), model.predict_proba(rows))


@pytest.mark.parametrize("shape", [(10**12,), (3,), (10**15, 0)])
def test_an_array_must_have_the_bytes_that_its_shape_states(shape):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": shape})
    parts = stored([np.zeros(0)])
    (name,) = parts.keys() - {"schema.json"}
    with pytest.raises(ModelFileError, match="states the shape"):
        opened(parts | {name: header.getvalue()})


def test_the_inner_archive_may_be_compressed_but_not_huge(monkeypatch):
    assert len(load(rewritten(3, dict, zipfile.ZIP_DEFLATED)).classes_) == 2
    path = rewritten(3, lambda parts: parts | {"filler.bin": bytes(300 << 20)}, zipfile.ZIP_DEFLATED)
    with pytest.raises(ModelFileError, match="inner archive would unpack to 3"):
        load(path)
    monkeypatch.setitem(LIMITS, "bytes once unpacked", 100 << 20)
    with pytest.raises(ModelFileError, match="inner archive unpacks to over 104,857,600 bytes"):
        load(path)


def test_a_model_too_large_for_the_memory_is_refused(monkeypatch):
    monkeypatch.setattr("automl_imb.model.checks.packing.available_bytes", lambda: 5e6)
    with pytest.raises(ModelFileError, match=r"needs \d+ MB of memory to open, and 5 MB is free"):
        load(ROOT / "tests" / "stored" / "model-format-3" / "model.zip")


def test_a_changed_number_is_found_by_the_inner_archives_checksums():
    numbers = np.arange(5000.0)
    archive = skops.io.dumps([numbers]).replace(numbers[4000].tobytes(), numbers[4001].tobytes())
    with pytest.raises(zipfile.BadZipFile, match="Bad CRC"):
        load_checked(archive, [], {})
