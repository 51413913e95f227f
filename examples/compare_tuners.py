"""Each tuner's best score against its number of evaluations.

These are the inner scores that a tuner is asked to raise, not estimates. Each is shown as the share of the way from the
median to the best of all the points that any tuner tried on that data set.
"""

import pandas as pd
from matplotlib.figure import Figure
from reproducing import load, options

from automl_imb import AutoImbClassifier, Choice, Float, Int

TUNERS = ["grid", "annealing", "mlp_surrogate", "tpe", "random"]
SPACES = {
    "rbf_svm": {"C": Float(0.01, 100, log=True), "gamma": Float(0.001, 1, log=True)},
    "lightgbm": {
        "n_estimators": Int(10, 80, log=True),
        "learning_rate": Float(0.02, 0.4, log=True),
        "num_leaves": Int(2, 32, log=True),
        "min_child_samples": Int(2, 60, log=True),
        "extra_trees": Choice([False, True]),
    },
}
args = options(__doc__)
trials, runs = 6 if args.small else 25, []
for name, (X, y) in load(args, None).items():
    rows = y.sample(frac=1, random_state=0).groupby(y).head(250).index
    for classifier, space in SPACES.items():
        for tuner in TUNERS:
            search = AutoImbClassifier(
                "average_precision",
                classifiers=[classifier],
                tuners=[tuner],
                samplers=["none"],
                selectors=["none"],
                features=["none"],
                spaces={classifier: space},
                max_trials=trials,
                outer_cv=None,
                inner_cv=3,
            )
            board = search.fit(X.loc[rows], y.loc[rows]).leaderboard_
            runs.append(board[["classifier", "trial", "score"]].sort_values("trial").assign(data=name, tuner=tuner))
runs = pd.concat(runs, ignore_index=True)
scores = runs.groupby(["data", "classifier"])["score"]
runs["share"] = (runs["score"] - scores.transform("median")) / (scores.transform("max") - scores.transform("median"))
runs["best"] = runs["share"].fillna(0).clip(lower=0).groupby([runs["data"], runs["classifier"], runs["tuner"]]).cummax()
curves = runs.assign(evaluations=runs["trial"] + 1).pivot_table("best", ["classifier", "evaluations"], "tuner")
print(curves.query("evaluations in (5, 10, 15, 25)").round(2).to_string())

figure = Figure(figsize=(9, 3.2), layout="constrained")
for axes, classifier in zip(figure.subplots(1, 2, sharey=True), SPACES, strict=True):
    curves.loc[classifier].plot(
        ax=axes, title=classifier, xlabel="Evaluations", ylabel="Share of the way to the best", legend=False
    )
axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
figure.savefig(args.out / "tuners.png")
