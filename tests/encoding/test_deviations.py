import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from automl_imb import Features


def sales(rows, seed):
    """Each product has its own price and usual quantity. A fraud is a sale at a third of the price."""
    products, rng = np.random.default_rng(0), np.random.default_rng(seed)
    price, usual = products.lognormal(2, 2, 200), products.lognormal(5, 1, 200)
    product, fraud = rng.integers(0, 200, rows), rng.random(rows) < 0.05
    quantity = usual[product] * rng.lognormal(0, 1, rows)
    value = quantity * price[product] * rng.lognormal(0, 0.1, rows) / np.where(fraud, 3, 1)
    return pd.DataFrame({"quantity": quantity, "value": value, "product": pd.Categorical(product)}), fraud


def test_one_column_shows_a_price_that_is_unusual_for_its_product():
    features = Features("native").fit(*sales(6000, 1))
    X, fraud = sales(2000, 2)
    areas = [abs(roc_auc_score(fraud, column) - 0.5) + 0.5 for column in features.transform(X).T]
    assert max(areas[:4]) < 0.7
    assert max(areas[4:]) > 0.93


def test_training_rows_deviate_as_much_as_later_ones_and_no_label_is_used():
    X, fraud = sales(800, 1)
    features = Features("native")
    trained = features.fit_transform(X, fraud)[:, 4:]
    later = features.transform(sales(4000, 2)[0])[:, 4:]
    np.testing.assert_allclose(trained.std(axis=0), later.std(axis=0), rtol=0.35)
    np.testing.assert_array_equal(Features("native").fit_transform(X, np.roll(fraud, 1))[:, 4:], trained)


@pytest.mark.parametrize("related", ["not at all", "entirely"])
def test_a_category_that_explains_nothing_or_everything_adds_no_deviation(related):
    X, fraud = sales(3000, 1)
    noise = np.random.default_rng(0).normal(size=len(X))
    X = X[["product"]].assign(number=noise if related == "not at all" else noise[X["product"].astype(int)])
    assert Features("native").fit_transform(X, fraud).shape[1] == 3


def test_a_row_gets_the_same_alone_and_an_unknown_product_or_a_gap_is_taken():
    features = Features("native").fit(*sales(3000, 1))
    X = sales(50, 2)[0].astype({"product": int})
    X.loc[0, "product"], X.loc[1, "value"] = 999, np.nan
    together = features.transform(X)
    np.testing.assert_array_equal(together, np.vstack([features.transform(X[at : at + 1]) for at in range(50)]))
    assert np.isnan(together[:3, 4]).tolist() == [False, True, False]


@pytest.mark.parametrize("wild", [9.96921e36, -1e140])
def test_one_wild_cell_hardly_changes_the_deviations_of_the_other_rows(wild):
    X, fraud = sales(1500, 1)
    clean = Features("native").fit_transform(X, fraud)[:, 4:]
    X.loc[3, "value"] = wild
    assert np.median(np.abs(Features("native").fit_transform(X, fraud)[:, 4:] - clean)) < 0.02
