"""Large or repeated batches take a compiled path, which must give the libraries' own answers."""

import pickle

import numpy as np
import pytest
from sklearn import ensemble

from automl_imb_plugins import LightGBMClassifier
from automl_imb_plugins.classifiers.compiling import compiled
from automl_imb_plugins.classifiers.forests import estimators as forests
from automl_imb_plugins.classifiers.trees.flat import MANY_CALLS, MANY_ROWS
from tests.support import start


def table(rows, seed, classes=2, levels=6, gaps=0.1):
    """The last column holds category codes."""
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.normal(size=(rows, 3)).round(seed % 3 + 1), rng.integers(levels, size=rows)])
    risk = X[:, 0] + X[:, 1] * X[:, 2] + 2 * (X[:, 3] % 3 == 1) + rng.normal(size=rows)
    X[rng.random(X.shape) < gaps] = np.nan
    return X, np.searchsorted(np.quantile(risk, np.linspace(0.6, 0.9, classes - 1)), risk)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("classes", "levels", "gaps", "leaves"),
    [(2, 6, 0.1, 20), (2, 6, 0, 20), (2, 6, 0.1, 200), (4, 16, 0.1, 5), (2, 50, 0.1, 8)],
)
def test_boosted_trees_match_lightgbm_with_gaps_categories_and_several_classes(seed, classes, levels, gaps, leaves):
    model = LightGBMClassifier(15, 0.1, leaves, 2, categorical=[3], extra_trees=seed == 1, random_state=seed)
    model.fit(*table(1500, seed, classes, levels, gaps))
    X, _ = table(MANY_ROWS + 7, seed + 3, levels=levels + 30)
    X[:5, 3] = -1, -0.5, 1e20, 1.5, 33
    for rows in (X, X[:1], X[:300], X[:700]):
        np.testing.assert_array_equal(model.decision_function(rows), model.booster_.predict(rows, raw_score=True))


def test_a_booster_that_could_not_split_is_constant():
    model = LightGBMClassifier(3).fit(np.zeros((50, 2)), np.arange(50) < 10)
    np.testing.assert_allclose(model.predict_proba(np.ones((MANY_ROWS, 2)))[:, 1], 0.2, atol=0.02)


@pytest.mark.parametrize("rows", [1, 200, MANY_ROWS])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("name", ["ExtraTreesClassifier", "RandomForestClassifier"])
def test_the_forests_are_scikit_learns(name, classes, rows):
    X, y = table(400 * classes, classes, classes)
    ours, theirs = (
        getattr(each, name)(9, min_samples_leaf=2, random_state=0).fit(X, y, 1 + y) for each in (forests, ensemble)
    )
    X, _ = table(rows, 7)
    for _ in range(MANY_CALLS + 1):
        np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))


@pytest.mark.parametrize("name", ["ExtraTreesClassifier", "RandomForestClassifier"])
def test_a_stored_forest_has_scikit_learns_trees(name):
    X, y = table(300, 0, 3, gaps=False)
    ours, theirs = (getattr(each, name)(5, random_state=0).fit(X, y) for each in (forests, ensemble))
    ours = pickle.loads(pickle.dumps(ours))
    for mine, tree in zip(ours.estimators_, theirs.estimators_, strict=True):
        assert (mine.get_params(), mine.get_depth()) == (tree.get_params(), tree.get_depth())
        np.testing.assert_array_equal(mine.predict_proba(X), tree.predict_proba(X))
    np.testing.assert_array_equal(ours.feature_importances_, theirs.feature_importances_)


@pytest.mark.parametrize("seed", range(4))
def test_forests_of_any_shape_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(5000, 2 + 5 * seed)) ** (1 + 2 * seed)
    y, settings = rng.random(len(X)) < 0.5 / 4**seed, {"max_leaf_nodes": 300 if seed % 2 else None, "random_state": 0}
    ours, theirs = (each.ExtraTreesClassifier(4, **settings).fit(X, y) for each in (forests, ensemble))
    X = np.vstack([X, rng.permuted(X, axis=0)])
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))


@pytest.mark.parametrize("model", [LightGBMClassifier(5, random_state=0), forests.ExtraTreesClassifier(3)])
def test_the_flat_copy_is_not_stored_and_does_not_outlive_a_refit(model):
    X, _ = table(MANY_ROWS, 0)
    size = len(pickle.dumps(model.fit(*table(300, 1))))
    model.predict_proba(X)
    assert len(pickle.dumps(model)) == size
    model.fit(*table(300, 2))
    np.testing.assert_allclose(model.predict_proba(X)[:50], model.predict_proba(X[:50]))


def test_loops_compile_where_no_cache_can_be_written():
    namespace = {}
    exec("def double(x):\n    return 2 * x", namespace)  # With no file, numba has nowhere to put it.
    assert compiled()(namespace["double"])(4) == 8


@pytest.mark.parametrize("classifier", ["lightgbm", "extra_trees"])
def test_a_fit_that_scores_a_large_batch_has_nothing_left_to_compile(classifier, tmp_path):
    (script := tmp_path / "warm.py").write_text(
        "import sys, numpy as np\n"
        "from automl_imb import DataSummary\n"
        "from automl_imb.registry import discover\n"
        f"spec = discover().find('classifier', {classifier!r}).spec\n"
        "spec.warm(DataSummary((90, 10), 2, n_scored=100))\n"
        "assert 'numba' not in sys.modules\n"
        f"spec.warm(data := DataSummary((90, 10), 2, n_scored={MANY_ROWS}))\n"
        "from automl_imb_plugins.classifiers.trees.sift import answer, sift\n"
        "before = [len(each.signatures) for each in (answer, sift)]\n"
        f"X = np.random.default_rng(0).normal(size=({MANY_ROWS}, 3))\n"
        "spec.create({'n_estimators': 2}, data=data).fit(X[:, 1:], X[:, 0] > 0).predict(X[:, 1:])\n"
        "print(before, [len(each.signatures) for each in (answer, sift)])"
    )
    out, err = start(script, cwd=tmp_path).communicate()
    assert out == "[1, 1] [1, 1]\n", err
