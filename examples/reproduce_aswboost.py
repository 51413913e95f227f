"""ASWBoost against its paper's baselines: under label noise, under imbalance, and on real data."""

from dataclasses import replace
from functools import partial

import numpy as np
from reproducing import fixed, load, options, show
from sklearn.datasets import make_classification
from sklearn.svm import SVC
from xgboost import XGBClassifier

from automl_imb import compare
from automl_imb.comparison.output import findings
from automl_imb_plugins import ASWBoostClassifier, ASWBoostCV

REAL = ["mammography", "hypothyroid", "dermatology-6", "pima", "haberman", "hepatitis", "breast-cancer", "wdbc"]
REAL += ["wisconsin", "bupa", "ecoli1", "yeast4"]
args = options(__doc__)


def synthetic(noise=0.0, common=0.5):
    X, y = make_classification(
        150 if args.small else 1000,
        40,
        n_informative=25,
        n_redundant=10,
        class_sep=1.5,
        weights=[common],
        random_state=42,
    )
    return X, y ^ (np.random.default_rng(42).random(len(y)) < noise)


def run(name, tables, thetas=None):
    methods = {
        "aswboost": fixed("aswboost", partial(ASWBoostCV, thetas)),
        **{each: each for each in ("adaboost", "cost_adaboost", "smoteboost", "rusboost", "gbdt")},
        "xgboost": fixed("xgboost", partial(XGBClassifier, n_estimators=50)),
        # These two are not in the paper. They show what theta adds to simply moving the cut-off.
        "balanced adaboost": fixed("balanced", ASWBoostClassifier),
        "svm, tuned threshold": {"classifiers": [fixed("svm", SVC)], "threshold": "auto", "inner_cv": 3},
    }
    coded = {each: (X, np.unique(y, return_inverse=True)[1]) for each, (X, y) in tables.items()}
    settings = {"threshold": "native", "max_trials": 1, "inner_cv": 2, "folds": 2 if args.small else 5, "alpha": 0.1}
    comparison = compare(coded, methods, out=args.out / f"aswboost-{name}", **settings)
    print(f"\n== {name}")
    show(comparison, "balanced_accuracy", "roc_auc")
    return comparison


levels = slice(1 if args.small else None)
run("noise", {f"{noise:.0%} flipped": synthetic(noise) for noise in (0.1, 0.2, 0.3)[levels]})
ratios = {f"{common}:{10 - common}": synthetic(common=common / 10) for common in (7, 8, 9)[levels]}
run("imbalance", ratios, tuple(np.linspace(0.05, 0.99, 20)))
real = run("real", load(args, REAL))
for metric in ("balanced_accuracy", "g_mean", "roc_auc"):
    ranked = replace(real, metric=metric)
    print(f"\nAverage rank by {metric}", ranked.ranks.round(2).to_string(), *findings(ranked), sep="\n")
