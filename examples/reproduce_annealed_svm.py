"""Range sampling with an annealed linear SVM against a plain linear SVM, on the paper's 70:30 split."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from reproducing import load, numeric, options
from sklearn import metrics
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from automl_imb_plugins import AnnealedSVMClassifier, AnnealingTuner, RangeSampler

args = options(__doc__)
tables = load(args, ["australian", "breast-cancer", "german", "hepatitis", "ionosphere", "bupa", "sonar"])
figure = Figure(figsize=(10, 2.6 * len(tables)), layout="constrained")
rows = []
for (name, (X, y)), (before, after, roc) in zip(tables.items(), figure.subplots(len(tables), 3), strict=True):
    X, y = numeric(X).to_numpy(float), (y == y.value_counts().idxmin()).to_numpy()
    # The paper reports one split. Several show how much of a difference is luck; the first is drawn.
    for seed in range(1 if args.small else 5):
        train_X, test_X, train_y, test_y = train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
        proposed = AnnealedSVMClassifier(5 if args.small else 250, random_state=seed)
        for method, model in {
            "plain": make_pipeline(MinMaxScaler(), SVC(kernel="linear")),
            "proposed": proposed,
        }.items():
            decided, scores = model.fit(train_X, train_y).predict(test_X), model.decision_function(test_X)
            of_decisions = (metrics.accuracy_score, metrics.balanced_accuracy_score, metrics.recall_score)
            measured = {each.__name__.removesuffix("_score"): each(test_y, decided) for each in of_decisions}
            rows.append({"data": name, "method": method, **measured, "roc_auc": metrics.roc_auc_score(test_y, scores)})
            if seed == 0:
                roc.plot(*metrics.roc_curve(test_y, scores)[:2], label=method)
    roc.set(title=f"{name}: ROC", xlabel="False-positive rate", ylabel="Recall")
    roc.legend(frameon=False)
    scaled = MinMaxScaler().fit_transform(train_X)
    plane, balanced = PCA(2).fit(scaled), RangeSampler(random_state=0).fit_resample(scaled, train_y)
    for axes, title, (points, rare) in ((before, "before", (scaled, train_y)), (after, "after", balanced)):
        for label, members in (("common", ~rare), ("rare", rare)):
            axes.scatter(*plane.transform(points[members]).T, s=5, label=label)
        axes.set(title=f"{name}: {title} range sampling", xlabel="PC 1", ylabel="PC 2")
    before.legend(markerscale=3, fontsize=8)
figure.savefig(args.out / "range-sampling.png")
table = pd.DataFrame(rows).pivot_table(index="data", columns="method")
print(pd.concat([table, table.mean().to_frame("mean").T]).round(3).to_string())

figure = Figure(figsize=(9, 3), layout="constrained")
for axes, schedule in zip(figure.subplots(1, 2, sharey=True), ("conventional", "improved"), strict=True):
    temperatures = AnnealingTuner(temperature=1, cooling=0.95, schedule=schedule).temperatures(np.zeros(151))
    for loss in (0.01, 0.05, 0.1, 0.2):
        axes.plot(np.arange(1, 151), np.exp(-loss / temperatures), label=f"worse by {loss}")
    axes.set(title=f"The {schedule} schedule", xlabel="Step", ylabel="Chance of acceptance")
axes.legend(frameon=False)
figure.savefig(args.out / "cooling.png")
