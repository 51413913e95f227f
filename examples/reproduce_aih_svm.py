"""AIH-SVM against a plain SVM and its own ablations, by five-fold cross-validation."""

from functools import partial

from reproducing import fixed, load, options, show
from sklearn.svm import SVC

from automl_imb import compare
from automl_imb_plugins import AIHSVMClassifier

args = options(__doc__)
build = partial(AIHSVMClassifier, **{"surrogate_iterations": 20, "cv": 2} if args.small else {})
methods = {variant: fixed(variant, partial(build, variant)) for variant in ("full", "adaptive", "asbo", "baseline")}
methods["svm, all features"] = fixed("svm", SVC)
methods["svm, tuned threshold"] = {"classifiers": [fixed("svm", SVC)], "threshold": "auto", "inner_cv": 5}
comparison = compare(
    load(args, ["ecoli1", "ecoli2", "glass2"]),
    methods,
    metric="macro_f1",
    threshold="native",
    folds=2 if args.small else 5,
    max_trials=1,
    inner_cv=2,
    out=args.out / "aih-svm",
)
show(comparison, "macro_f1", "balanced_accuracy", "g_mean", "roc_auc", "mcc")
