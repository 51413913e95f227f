"""A row's answer depends on neither its batch nor its route."""

import io
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from automl_imb import Choice, read_table
from automl_imb.schema.preparing import prepare
from tests.support import quick
from tests.tracking.serving import ROUTES, Endpoint, packed

WORDS = ["paid", "gift", "late", "café", "退款", "card", "नहीं", "order"]
START = pd.Timestamp("2023-01-01")
MAKERS = {
    "amount": lambda rng, rows: rng.lognormal(6, 2, rows).round(rng.integers(1, 4)),
    "count": lambda rng, rows: pd.array(rng.integers(0, 3000, rows), "Int64"),
    "exact": lambda rng, rows: [Decimal(int(each)).scaleb(-3) for each in rng.integers(1000, 9000, rows)],
    "flag": lambda rng, rows: pd.array(rng.random(rows) < 0.4, "boolean"),
    "answer": lambda rng, rows: rng.choice(["Y", "N"], rows),
    "code": lambda rng, rows: rng.choice(["01", "02", "007", "HQ"], rows, p=[0.4, 0.3, 0.28, 0.02]),
    "gene": lambda rng, rows: rng.choice(["AA", "Aa", "aa"], rows),
    "damage": lambda rng, rows: rng.choice(["None", "Minor", "Major"], rows),
    "shop": lambda rng, rows: [f"s{each}" for each in rng.integers(25, size=rows)],
    "day": lambda rng, rows: START + pd.to_timedelta(rng.integers(700, size=rows), "D"),
    "at": lambda rng, rows: (
        (START + pd.to_timedelta(rng.integers(3e7, size=rows), "s")).tz_localize("UTC").tz_convert("Europe/Berlin")
    ),
    "took": lambda rng, rows: pd.to_timedelta(rng.integers(200_000, size=rows), "s"),
    "memo": lambda rng, rows: [" ".join(rng.choice(WORDS, 5)) for _ in range(rows)],
}


def generated(rng, rows):
    X = pd.DataFrame({name: MAKERS[name](rng, rows) for name in rng.permutation(list(MAKERS)).tolist()})
    for name in rng.choice(X.columns.drop("damage"), 5, replace=False):
        X[name] = X[name].where(rng.random(rows) > 0.1, None)
    return X


def routes(X):
    """The same rows, as each route delivers them."""
    X.to_csv("a.csv", index=False)
    X.assign(exact=X["exact"].astype(float)).to_csv("german.csv", index=False, sep=";", decimal=",")
    X.to_parquet("a.parquet", index=False)
    # A workbook has no zones, and its durations need a format.
    X.assign(at=X["at"].dt.tz_localize(None), took=X["took"].astype("str")).to_excel("a.xlsx", index=False)
    return {
        "csv": read_table("a.csv"),
        "german": read_table("german.csv"),
        "parquet": read_table("a.parquet"),
        "xlsx": read_table("a.xlsx"),
        "object": X.astype(object),
        "arrow backend": pd.read_parquet("a.parquet", dtype_backend="pyarrow"),
        "nullable backend": pd.read_parquet("a.parquet", dtype_backend="numpy_nullable"),
        "polars": pl.read_parquet("a.parquet"),
    }


def guessed(X):
    """The rows after other readers have guessed their types."""
    text = X.to_csv(index=False)
    return {
        "read_csv": pd.read_csv(io.StringIO(text)),
        "read_csv to arrow": pd.read_csv(io.StringIO(text), dtype_backend="pyarrow"),
        "polars read_csv": pl.read_csv(io.StringIO(text), infer_schema_length=None, try_parse_dates=True),
        "json": pd.read_json(io.StringIO(X.to_json(date_format="iso", default_handler=str)), dtype=False),
        "categorical": X.astype("category"),
    }


def assert_same(found, expected, route):
    np.testing.assert_allclose(found.numbers, expected.numbers, rtol=1e-12, err_msg=route)
    np.testing.assert_array_equal(found.codes, expected.codes, err_msg=route)
    assert (found.counts != expected.counts).nnz == 0, route


@pytest.mark.parametrize("seed", range(4))
def test_every_route_gives_one_table_at_fit_and_later(seed):
    rng = np.random.default_rng(seed)
    X = generated(rng, 160)
    y = rng.integers(2, size=160)
    expected = prepare(X, y, [])
    assert len(expected.schema.columns) == len(MAKERS)
    fits = {route: prepare(table, y, []) for route, table in routes(X).items()}
    for route, data in fits.items():
        assert_same(data.table, expected.table, route)

    for rows in (np.arange(160), np.flatnonzero(X["code"] == "01")[:7], rng.integers(160, size=1)):
        part = X.iloc[rows].reset_index(drop=True)
        for route, table in (routes(part) | guessed(part)).items():
            for schema in (expected.schema, fits["csv"].schema):
                if route != "german" or len(rows) > 1:  # A lone "1,234" may be refused.
                    assert_same(schema.transform(table), expected.table[rows], route)


def test_the_command_and_a_served_model_answer_as_python_does(command):
    rng = np.random.default_rng(0)
    X = generated(rng, 300)
    y = rng.random(300) < 0.05 + 0.3 * (X["code"] == "007") + 0.3 * (X["damage"] == "None")
    model = quick(outer_cv=None).fit(X, y)
    endpoint = Endpoint(packed(model, "logged"))
    for part in (X, X[X["code"] == "007"], X[:1]):
        expected = model.predict_proba(X)[part.index]
        answers = {route: endpoint.predict(part, route) for route in ("pyfunc", *ROUTES)}
        routes(part)
        for file in ("a.csv", "a.parquet", "a.xlsx"):
            answers[file] = pd.read_csv(io.StringIO(command("predict", "logged/model.zip", file).out))
        for route, answer in answers.items():
            np.testing.assert_allclose(answer.iloc[:, 1:], expected, atol=1e-6, err_msg=route)


@pytest.mark.parametrize("classifier", ["lightgbm", "extra_trees", "aswboost"])
def test_a_constant_or_repeated_column_does_not_tie_a_row_to_its_batch(classifier):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 6))).assign(day=MAKERS["day"](rng, 300), x=lambda table: 2 * table[0])
    y = X[0] + rng.normal(size=300) > 1.5
    model = quick(classifiers=[classifier], spaces={classifier: {"view": Choice(["projected"])}}, outer_cv=None)
    together = model.fit(X, y).predict_proba(X)
    alone = np.vstack([model.predict_proba(X[row : row + 1]) for row in range(60)])
    np.testing.assert_allclose(alone, together[:60], atol=1e-6)
