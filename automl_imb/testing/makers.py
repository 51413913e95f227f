"""Checks that a feature maker keeps its part of the contract."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from automl_imb.contract import Context, DataSummary, Params, Spec
from automl_imb.encoding.made import MadeColumns
from automl_imb.evaluation.building import build
from automl_imb.folds.splits import Splitter
from automl_imb.schema.preparing import prepare

ROWS = 400
TIME = "paid"
# On labels that are pure noise, a column that ranks its own training rows this well has seen their labels.
LEAKING_AUC = 0.7


def mixed_rows(n_classes: int = 2, seed: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """A table with each type of column, some with gaps, and labels that have nothing to do with it."""
    rng = np.random.default_rng(seed)
    words = [f"word{number}" for number in range(300)]
    X = pd.DataFrame(
        {
            "amount": rng.lognormal(3, 1, ROWS),
            "quantity": np.where(rng.random(ROWS) < 0.1, np.nan, rng.integers(0, 9, ROWS)),
            "shop": [f"shop {number}" for number in rng.integers(0, 100, ROWS)],
            "channel": rng.choice(np.array(["web", "phone", "store", None]), ROWS),
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, ROWS), "D"),
            "paid": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 300, ROWS), "D"),
            "memo": [" ".join(rng.choice(words, 8)) for _ in range(ROWS)],
        }
    )
    return X, rng.permutation(np.maximum(np.arange(ROWS) % (n_classes + 2) - 2, 0))


def maker_checks(points: list[Params]) -> dict[str, Callable[[Spec], str | None]]:
    """By name, each check on a maker that has these ``points`` in its space."""
    return {
        "the whole space builds and fits": lambda spec: _space_fits(spec, points),
        "repeatable": lambda spec: _repeats(spec, points[0]),
        "a row's columns depend on that row alone": lambda spec: _rows_stand_alone(spec, points[0]),
        "training rows do not see their own labels": lambda spec: _keeps_labels_out(spec, points[0]),
    }


def _fitted(spec: Spec, point: Params, n_classes: int = 2) -> tuple[MadeColumns, np.ndarray, np.ndarray, pd.DataFrame]:
    """The fitted maker, the training rows' columns and labels, and new rows."""
    data = prepare(*mixed_rows(n_classes), [], time=TIME)
    summary = DataSummary(tuple(np.bincount(data.y).tolist()), len(data.schema.columns), columns=data.column_summaries)
    maker = MadeColumns(spec.name, build(spec, point, summary, 0))
    folds = Splitter(data, 0).make(np.arange(len(data.y)), 5)
    made = maker.fit_transform(
        data.table.frame(),
        data.y,
        {"context": Context(columns=list(data.schema.names), time=data.time, make_folds=lambda: folds)},
    )
    return maker, made, data.y, data.schema.transform(mixed_rows(seed=1)[0]).frame()


def _space_fits(spec: Spec, points: list[Params]) -> None:
    for point in points:
        for n_classes in (2, 3) if spec.multiclass else (2,):
            maker, _, _, new = _fitted(spec, point, n_classes)
            maker.transform(new)


def _repeats(spec: Spec, point: Params) -> str | None:
    same = _agree(_fitted(spec, point)[1], _fitted(spec, point)[1])
    return None if same else "Two fits differ. Draw all randomness from a random_state parameter that defaults to None."


def _rows_stand_alone(spec: Spec, point: Params) -> str | None:
    maker, _, _, new = _fitted(spec, point)
    alone = [maker.transform(new.iloc[[row]].reset_index(drop=True)) for row in range(10)]
    same = _agree(np.vstack(alone), maker.transform(new)[:10])
    return None if same else "A row's columns depend on its batch. Learn in fit, and only look up in transform."


def _keeps_labels_out(spec: Spec, point: Params) -> str | None:
    _, made, y, _ = _fitted(spec, point)
    if any(abs(roc_auc_score(y, column) - 0.5) > LEAKING_AUC - 0.5 for column in np.nan_to_num(made).T):
        return "A column of fit_transform tells labels that are pure noise. Cross-fit it, as with context.folds."
    return None


def _agree(first: Any, second: Any) -> bool:
    return bool(first.shape == second.shape and np.allclose(first, second, equal_nan=True))
