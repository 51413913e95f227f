"""The table of metrics with 90% intervals, and the interval on one model's gain over another."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from automl_imb.metrics import standard
from automl_imb.metrics.groups import widening
from automl_imb.metrics.objectives import Objective
from automl_imb.metrics.predictions import Predictions, Rule
from automl_imb.metrics.rates import SAVINGS
from automl_imb.metrics.standard import Outcome

DRAWS = 200
# From this many rows on, half as many draws are made.
MANY_ROWS = 15_000
DRAWS_AT_ONCE_CELLS = 4_000_000
# The share of one row that each class gets as a wrong row, and again as a right one.
UNSEEN_ROW = 0.25
# An unseen row weighs as much as this many of its class's worst-predicted rows do on average.
WORST_ROWS = 20
# Moves an unseen row's probabilities just enough to break a tie.
NUDGE = 1e-4
# Reweighting rows shows the luck of the test rows only. Over folds there is also the luck of the training rows.
FOLD_STRETCH = 1.2
# The ranking metrics also carry the doubt over how to combine folds.
RANKING_STRETCH = {"roc_auc": 1.45, "average_precision": 1.45}
# The least that a measure can be, where that is not zero.
FLOORS = {"mcc": -1, SAVINGS: -np.inf}
# A 90% interval reaches this many standard deviations to either side.
NORMAL_REACH = 1.645
# Past this widening the groups are few enough to agree by chance, so the rows' own interval is a floor.
FEW_GROUPS_WIDENING = 1.05

# By name, each gives its value under every weighting of the rows.
Measures = Mapping[str, Callable[[Outcome], np.ndarray]]


def metric_table(
    objective: Objective | None,
    predictions: Predictions,
    decided: np.ndarray,
    folds: Sequence[np.ndarray] = (),
    rules: Sequence[Rule] = (),
    are_windows: bool = False,
    more: Measures | None = None,
) -> pd.DataFrame:
    """A row a metric, with its value on these rows and the 5th and 95th percentiles of a Bayesian bootstrap.

    Clusters are reweighted whole. Each class also gets a fraction of one wrong row and of one right row, so that ten
    positives which were all found, or all missed, do not give an interval of no width.

    ``rules`` holds the rule that ships and then those that decided the folds. The more their results on these rows
    differ, the less the folds say about the one that ships, and the wider the interval is. If the folds
    ``are_windows`` in time, it is also widened by how far they differ beyond chance. ``more`` adds rows.
    """
    measures = _measures(objective, more or {})

    def measured(outcome: Outcome) -> np.ndarray:
        return np.array([measure(outcome) for measure in measures.values()])

    values, below, above = _reach(measured, [Outcome.of(predictions, decided, folds)])
    stretch = np.array([_stretch(name, folds) for name in measures]) * widening(predictions)
    doubt = np.zeros(len(measures))
    if rules:
        decisions = (rule.decide(predictions.proba, predictions.amounts) for rule in rules)
        shipped, *others = (measured(Outcome.of(predictions, each, folds))[:, 0] for each in decisions)
        doubt = NORMAL_REACH * np.sqrt(np.mean(np.nan_to_num(others - shipped) ** 2, axis=0))
    if are_windows and len(folds) > 1:
        # Under one rule, since the doubt over the rule is already counted.
        alike = rules[0].decide(predictions.proba, predictions.amounts) if rules else decided
        by_window = np.hstack([measured(Outcome.of(predictions.take(rows), alike[rows])) for rows in folds])
        doubt = np.hypot(doubt, _window_doubt(by_window, (below + above) / 2))
    # Stretching may not take an end past what its metric can be.
    floors = np.minimum([FLOORS.get(name, 0) for name in measures], values - below)
    unbounded = np.isin(list(measures), ("log_loss", "cost", SAVINGS)) | (values + above > 1)
    low = np.maximum(values - np.hypot(stretch * below, doubt), floors)
    high = np.minimum(values + np.hypot(stretch * above, doubt), np.where(unbounded, np.inf, 1))
    # Such as precision on rows that hold no positives: they cannot say how it varies.
    unknown = low == high
    table = {"mean": values, "low": np.where(unknown, np.nan, low), "high": np.where(unknown, np.nan, high)}
    return pd.DataFrame(table, pd.Index(list(measures), name="metric"))


def gain_interval(objective: Objective, outcome: Outcome, reference: Outcome) -> tuple[float, float] | None:
    """The 90% interval on how much better ``outcome`` is. Rows are paired by cluster, or without any by position."""
    _, low, high = _gains({objective.name: objective.measure}, np.array([objective.sign]), outcome, reference)[:, 0]
    return (float(low), float(high)) if low < high else None


def gain_table(objective: Objective | None, outcome: Outcome, reference: Outcome, more: Measures) -> pd.DataFrame:
    """A row a metric: the reference's value, and how much better ``outcome`` is, with `gain_interval`'s interval."""
    measures = _measures(objective, more)
    signs = dict.fromkeys(standard.LOSSES, -1) | ({objective.name: objective.sign} if objective else {})
    gain, low, high = _gains(measures, np.array([signs.get(name, 1) for name in measures]), outcome, reference)
    theirs = [measure(reference)[0] for measure in measures.values()]
    table = {"other": theirs, "gain": gain, "gain_low": low, "gain_high": high}
    return pd.DataFrame(table, pd.Index(list(measures), name="metric"))


def _measures(objective: Objective | None, more: Measures) -> Measures:
    measures: dict[str, Callable[[Outcome], np.ndarray]] = {
        name: partial(standard.measure, name) for name in standard.METRICS
    }
    if objective is not None:
        measures.setdefault(objective.name, objective.measure)
    return {**measures, **more}


def _gains(measures: Measures, signs: np.ndarray, outcome: Outcome, reference: Outcome) -> np.ndarray:
    """The gain, its low end and its high end, each by measure."""

    def gains(ours: Outcome, theirs: Outcome) -> np.ndarray:
        return signs[:, None] * np.array([measure(ours) - measure(theirs) for measure in measures.values()])

    values, below, above = _reach(gains, [outcome, reference])
    stretch = np.array([_stretch(name, outcome.folds) for name in measures]) * widening(outcome.predictions)
    return np.array([values, values - stretch * below, values + stretch * above])


def _window_doubt(by_window: np.ndarray, chance_reach: np.ndarray) -> np.ndarray:
    """For each measure, how far the next window may lie from their mean, beyond the luck of the rows."""
    windows = by_window.shape[1]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # A metric may be undefined in some.
        reach = NORMAL_REACH * np.nanstd(by_window, axis=1, ddof=1)
    beyond_chance = np.nan_to_num(reach**2 - windows * chance_reach**2).clip(0)
    return np.sqrt(beyond_chance * (1 + 1 / windows))


def _stretch(metric: str, folds: Sequence[np.ndarray]) -> float:
    return RANKING_STRETCH.get(metric, FOLD_STRETCH) if folds else 1.0


def _reach(measured: Callable[..., np.ndarray], outcomes: list[Outcome]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each measure's value, and how far below and above it the bootstrap's percentiles lie."""
    values = measured(*outcomes)[:, 0]
    rows = [np.arange(len(each.decided)) for each in outcomes]
    given = [each.predictions.clusters for each in outcomes]
    groupings = [[each if clusters is None else clusters for each, clusters in zip(rows, given, strict=True)]]
    if widening(outcomes[0].predictions) > FEW_GROUPS_WIDENING:
        groupings.append(rows)
    ends = [values]
    for clusters in groupings:
        draws = np.hstack([measured(*drawn) for drawn in _reweighted(outcomes, clusters)])
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # A metric may be undefined here.
            ends.extend(np.nanquantile(draws, [0.05, 0.95], axis=1))
    return values, values - np.min(ends, axis=0), np.max(ends, axis=0) - values


def _reweighted(outcomes: list[Outcome], clusters: list[np.ndarray]) -> Iterator[list[Outcome]]:
    """The outcomes under batches of random weights, which are the same for rows of the same cluster."""
    codes, distinct = pd.factorize(np.concatenate(clusters))
    codes_by_outcome = np.split(codes, np.cumsum([len(each) for each in clusters])[:-1])
    padded = [_with_unseen_rows(each) for each in outcomes]
    rng = np.random.default_rng(0)
    rows = len(clusters[0])
    total = DRAWS if rows < MANY_ROWS else DRAWS // 2
    at_once = int(np.clip(DRAWS_AT_ONCE_CELLS // rows, 1, total))
    for _ in range(-(-total // at_once)):
        seen = rng.standard_exponential((at_once, len(distinct)))
        batch = []
        for outcome, own in zip(padded, codes_by_outcome, strict=True):
            unseen = rng.standard_gamma(UNSEEN_ROW, (at_once, len(outcome.decided) - len(own)))
            batch.append(replace(outcome, weights=np.hstack([seen[:, own], unseen]) * outcome.weights))
        yield batch


def _with_unseen_rows(outcome: Outcome) -> Outcome:
    """Add for each class a row that is taken for a typical row of another class, and one that is got right."""
    predictions = outcome.predictions
    count = predictions.proba.shape[1]
    labels, decided, probas, weights = [], [], [], []
    for code in np.unique(predictions.y):
        own, others = np.flatnonzero(predictions.y == code), np.flatnonzero(predictions.y != code)
        own = own[np.argsort(predictions.proba[own, code])]
        mistaken, mistaken_proba = (code + 1) % count, np.full(count, 1 / count)
        if len(others):
            typical = others[np.argsort(predictions.proba[others, code])[len(others) // 2]]
            mistaken, mistaken_proba = predictions.y[typical], predictions.proba[typical]
        labels += [code, code]
        decided += [mistaken, code]
        probas += [mistaken_proba, predictions.proba[own[len(own) // 2]]]
        weights += [predictions.weights[own[:WORST_ROWS]].mean()] * 2
    unseen = replace(
        predictions,
        y=np.array(labels),
        proba=(1 - NUDGE) * np.array(probas) + NUDGE * np.eye(count)[decided],
        weights=np.array(weights),
        amounts={
            name: np.array([each[predictions.y == c].mean() for c in labels])
            for name, each in predictions.amounts.items()
        },
    )
    padded = Predictions.pooled([replace(predictions, clusters=None), unseen])
    folds = list(outcome.folds)
    if folds:
        folds[0] = np.append(folds[0], np.arange(len(predictions.y), len(padded.y)))
    return Outcome.of(padded, np.append(outcome.decided, decided), folds)
