from itertools import product

import cloudpickle
import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from scipy import stats
from sklearn.linear_model import LogisticRegression

from automl_imb import Choice, ClassifierSpec, SamplerSpec, SearchError
from automl_imb.contract import uncached
from automl_imb.encoding.views import View
from automl_imb.evaluation.cache import BoundedCache
from automl_imb.evaluation.candidate import Candidate, Recipe, Task
from automl_imb.evaluation.evaluator import Evaluator
from automl_imb.evaluation.steps import WholeCategories
from automl_imb.folds.plan import make_plan
from automl_imb.registry import discover
from automl_imb.schema.preparing import prepare
from tests.support import blobs, payments, quick

SPECS = [each.spec for each in discover().components]


def evaluator(X, y, weights=None, more=(), **options):
    data = prepare(X, y, [], weights=weights)
    return Evaluator(data, make_plan(data, "auto", "auto", 0, 0, []), [*SPECS, *more], 0, False, **options)


@pytest.fixture(autouse=True)
def _keep_the_global_generator():
    state = np.random.get_state()  # noqa: NPY002
    yield
    np.random.set_state(state)  # noqa: NPY002


def test_cached_equals_uncached():
    X, y = payments(200)
    cached, plain = (evaluator(X.drop(columns="memo"), y, cache_bytes=size) for size in (1 << 30, 0))
    points = {
        "rbf_svm": [{"C": 1}, {"C": 9}, {"gamma": 0.5, "view": "ranked"}],
        "aswboost": [{}, {"theta": 0.1}, {"n_estimators": 70}, {"n_estimators": 9}],
    }
    samplers = [("none", {}), ("smote", {"sampler__ratio": 0.3}), ("smote", {"sampler__ratio": 1}), ("range", {})]
    for classifier, (sampler, more), split, rows in product(points, samplers, (0, 1), (None, 100)):
        for params in points[classifier]:
            task = Task(Candidate(Recipe("none", sampler, classifier), params | more, rows), split)
            np.testing.assert_array_equal(cached(task).scores, plain(task).scores)
    assert cached.stages.cache.bytes > plain.stages.cache.bytes == 0


def test_held_rows_have_no_say_in_any_step():
    X, y = payments(200)
    task = Task(Candidate(Recipe("mutual_info", "smote", "logistic"), {"view": "projected"}), 0, keep=True)
    first = evaluator(X, y)
    held_out, changed = first.stages.splits[0].held_out, X.copy()
    changed.loc[held_out[1:], ["amount", "age", "shop", "memo"]] = (
        1e6,
        np.nan,
        X["shop"][held_out[0]],
        "gift gift card card",
    )
    np.testing.assert_allclose(first(task).scores[0], evaluator(changed, y)(task).scores[0], rtol=1e-6)


def test_weights_follow_repeated_rows():
    X, y = blobs()
    weights = np.random.default_rng(0).uniform(0.1, 5, 300)
    run, candidate = evaluator(X, y, weights), Candidate(Recipe("none", "random_over", "logistic"), {})
    model = cloudpickle.loads(run(Task(candidate, run.stages.all_rows_split, keep=True)).model)
    rows = model.sampler.sample_indices_
    expected = LogisticRegression(tol=1e-8).fit(model.view.transform(X)[rows], y[rows], weights[rows] / weights.mean())
    np.testing.assert_allclose(model.classifier.coef_, expected.coef_, atol=1e-3)


@pytest.mark.parametrize("numbers", [0, 2])
def test_a_synthetic_row_never_holds_half_a_category(numbers):
    rng, y = np.random.default_rng(0), blobs()[1]
    encoded = np.column_stack([rng.normal(size=(300, numbers)), *(rng.integers(0, size, 300) for size in (4, 2, 5))])
    view = View("scaled", [4, 2, 5]).fit(encoded.astype(float), y)
    X, y = WholeCategories(SMOTE(random_state=0), view.categorical_).fit_resample(view.transform(encoded), y)
    assert len(y) == 528
    assert set(np.unique(X[:, numbers:])) == {0, 1}
    assert set(X[:, view.categorical_[0]].sum(axis=1)) == set(X[:, view.categorical_[2]].sum(axis=1)) == {1}


def test_views_have_the_shape_that_they_promise():
    rng, y = np.random.default_rng(0), blobs(2000)[1]
    base = rng.normal(size=(2000, 2))
    X = np.column_stack([np.exp(3 * base[:, 0]), base[:, 1], base[:, 1] + rng.normal(size=2000)])
    ranked = View("ranked").fit_transform(X, y)
    assert stats.spearmanr(ranked[:, 0], X[:, 0]).statistic > 0.9999
    assert abs(stats.skew(ranked[:, 0])) < 0.2
    assert np.abs(View("scaled").fit_transform(X, y)).max() < 5
    assert abs(np.corrcoef(View("whitened").fit_transform(X, y).T)[1, 2]) < 0.05 < np.corrcoef(X.T)[1, 2]
    X[::4, 1] = np.nan
    np.testing.assert_array_equal(View("encoded").fit_transform(X, y)[:, 3], np.arange(2000) % 4 == 0)


def test_the_cache_forgets_what_was_used_longest_ago():
    cache, made = BoundedCache(20_000), []
    for key in "abaca":
        cache(key, lambda key=key: made.append(key) or np.zeros(1000))
    cache("b", lambda: made.append("b"))
    assert made == list("abcb")
    assert cache.bytes <= 20_000


class Remembering(LogisticRegression):
    """Takes its ``C`` from the cache, where the first fit on these rows has put its own."""

    def fit(self, X, y, cache=uncached):
        self.C = cache("setting", lambda: self.C)
        return super().fit(X, y)


@pytest.mark.parametrize(("shared", "expected"), [(None, [1, 2]), ("ours", [1, 1])])
def test_plugins_share_a_cache_only_if_they_ask_to(shared, expected):
    specs = [ClassifierSpec(name, Remembering, shared_cache=shared) for name in "ab"]
    run = evaluator(*blobs(), more=specs)
    tasks = [Task(Candidate(Recipe("none", "none", name), {"C": C}), 0, keep=True) for name, C in (("a", 1), ("b", 2))]
    assert [cloudpickle.loads(run(task).model).classifier.C for task in tasks] == expected


def test_a_sampler_gets_parameters_of_any_name():
    spec = SamplerSpec("mine", lambda balance, view: SMOTE(sampling_strategy=balance * view))
    candidate = Candidate(Recipe("none", "mine", "logistic"), {"sampler__balance": 0.25, "sampler__view": 2})
    common, rare = evaluator(*blobs(), more=[spec])(Task(candidate, 0)).after
    assert rare == common // 2


def test_balance_for_a_classifier_without_row_weights_is_explained():
    with pytest.raises(SearchError, match="takes no row weights, so its balance must be 0"):
        quick(classifiers=["knn"], spaces={"knn": {"balance": Choice([1.0])}}).fit(*payments())
