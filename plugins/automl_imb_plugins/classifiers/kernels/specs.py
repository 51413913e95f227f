"""Specs, builders and costs of the kernel methods and of nearest neighbours."""

from typing import Any

from automl_imb.contract import Choice, ClassifierSpec, DataSummary, Float, Int, Params
from automl_imb_plugins.classifiers.linear.specs import MOVED_EXPANDED, MOVED_LOGISTIC
from automl_imb_plugins.classifiers.sizes import n_models
from automl_imb_plugins.classifiers.spaces import SMOOTH, SMOOTH_VIEWS
from automl_imb_plugins.lazy import compile_solver, later, moved_class
from automl_imb_plugins.limits import KERNEL_ROWS

RBF_SVM = "classifiers.kernels.rbf_svm.RBFSVMClassifier"
MOVED_RBF_SVM = moved_class("RBFSVMClassifier", "classifiers.rbf_svm", "classifiers.kernels.rbf_svm")


def kernel_specs() -> list[ClassifierSpec]:
    return [
        ClassifierSpec(
            "knn",
            knn,
            {"n_neighbors": Int(3, 100, log=True), **SMOOTH_VIEWS},
            description="Nearest neighbours, weighted by distance",
            seconds=knn_seconds,
            refit=True,
            max_rows=20_000,
        ),
        ClassifierSpec(
            "rbf_svm",
            later(RBF_SVM),
            {"C": Float(0.01, 100, log=True), "gamma": Float(0.001, 1, log=True), **SMOOTH},
            description="Support vector machine with an RBF kernel",
            seconds=rbf_svm_seconds,
            refit=True,
            max_rows=KERNEL_ROWS,
            warm_up=compile_solver,
            moved=MOVED_RBF_SVM,
        ),
        ClassifierSpec(
            "nystroem",
            nystroem,
            {
                "n_components": Choice([100, 200, 400]),
                "gamma": Float(0.05, 5, log=True),
                "C": Float(0.3, 300, log=True),
                **SMOOTH,
            },
            description="Logistic regression on an approximate RBF kernel, for large tables",
            seconds=nystroem_seconds,
            refit=True,
            max_rows=200_000,
            moved=MOVED_EXPANDED | MOVED_LOGISTIC,
        ),
        ClassifierSpec(
            "kernel_machine",
            later("classifiers.kernels.kernel_machine.KernelMachineClassifier"),
            {
                "gamma": Float(0.1, 4, log=True),
                "alpha": Float(0.02, 2, log=True),
                "rounds": Int(0, 2),
                "diagonal": Choice([False, True]),
                "kernel": Choice(["laplace", "gaussian"]),
                "amplitude": Choice([0.0, 5.0, 15.0, 50.0]),
                **SMOOTH,
            },
            description="Kernel regression with a learnt metric",
            seconds=kernel_machine_seconds,
            refit=True,
            max_rows=3000,
            warm_up=later("classifiers.kernels.matrices.compile_kernels"),
            moved=moved_class(
                "KernelMachineClassifier", "classifiers.kernel_machine", "classifiers.kernels.kernel_machine"
            ),
        ),
    ]


def knn(data: DataSummary, n_neighbors: int = 15, **params: Any) -> Any:
    from sklearn.neighbors import KNeighborsClassifier

    return KNeighborsClassifier(min(n_neighbors, data.n_rows), **{"weights": "distance", "algorithm": "brute"} | params)


def nystroem(data: DataSummary, n_components: int = 200, gamma: float = 0.5, C: float = 10.0) -> Any:
    from sklearn.kernel_approximation import Nystroem

    from automl_imb_plugins.classifiers.linear.expanded import ExpandedClassifier
    from automl_imb_plugins.classifiers.linear.logistic import LogisticClassifier

    basis = Nystroem(gamma=gamma / data.n_features, n_components=min(n_components, data.n_rows))
    return ExpandedClassifier(basis, LogisticClassifier(C, tol=1e-3))


def knn_seconds(params: Params, data: DataSummary) -> float:
    per_pair = 8e-9 + 8e-11 * data.n_features
    return 0.003 + data.n_rows * data.n_scored * per_pair


def rbf_svm_seconds(params: Params, data: DataSummary) -> float:
    per_pair = 1e-9 + 4e-9 * n_models(data) + 6e-11 * data.n_features
    return 0.001 + data.n_rows**2 * per_pair + _scoring_seconds(data)


def nystroem_seconds(params: Params, data: DataSummary) -> float:
    n_components = params.get("n_components", 200)
    decomposing = 1e-9 * n_components**3
    scoring = 2e-8 * n_components * data.n_scored
    per_cell = 4e-8 * n_models(data) + 1e-10 * (n_components + data.n_features)
    return 0.005 + decomposing + scoring + data.n_rows * n_components * per_cell


def kernel_machine_seconds(params: Params, data: DataSummary) -> float:
    n_passes = params.get("rounds", 1) + 1
    n_solves = n_passes + (5 * n_models(data) if params.get("amplitude") else 0)
    measuring = n_passes * (6e-9 + 6e-11 * data.n_features * n_models(data))
    solving = n_solves * (3e-9 + 5e-12 * data.n_rows)
    return 0.002 + data.n_rows**2 * (measuring + solving) + _scoring_seconds(data)


def _scoring_seconds(data: DataSummary) -> float:
    per_pair = 1.5e-9 + 5e-11 * data.n_features
    return data.n_rows * data.n_scored * per_pair
