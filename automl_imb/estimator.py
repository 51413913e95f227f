"""The scikit-learn estimator. It holds settings and delegates."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from copy import copy
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from automl_imb.analysis.audit import Audit, lists_columns
from automl_imb.analysis.capacity import Capacity, ranks_in
from automl_imb.analysis.drift import DriftCount
from automl_imb.analysis.explain import Explainer
from automl_imb.analysis.scored_rows import score_rows
from automl_imb.contract import Spec
from automl_imb.errors import InputError, warn
from automl_imb.execution.ambient import quiet_optuna
from automl_imb.execution.interrupts import deferring_interrupt
from automl_imb.finishing.decision import check_threshold, decide, odds_for
from automl_imb.fitting import renewal
from automl_imb.fitting.run import fit_model, with_column_names
from automl_imb.fitting.settings import Settings, spelling_of
from automl_imb.metrics.custom import as_objective
from automl_imb.model.fitted import FittedModel
from automl_imb.model.studies import export_studies
from automl_imb.report.ageing import ageing_table
from automl_imb.report.progress import progress_display
from automl_imb.report.summary import summarise
from automl_imb.schema.spelling import Spelling
from automl_imb.search.results import FEATURE_MAKING
from automl_imb.tracking import Tracker

UNCHANGED: Any = object()


class AutoImbClassifier(ClassifierMixin, BaseEstimator):
    """Searches samplers, classifiers and their settings for a table whose important class is rare.

    Parameters
    ----------
    metric : str, objective, callable or scorer, default="balanced_accuracy"
        A metric's name; `Cost`, `RecallAtPrecision`, `RecallAtFPR` or `TopK`; or your own function.
    time_budget : float, "auto" or None, default="auto"
        Seconds for the whole of `fit`. "auto" is 60, or no limit if ``max_trials`` is set.
    max_trials : int, optional
        Trials in each search. With no time limit, a run is repeatable.
    samplers, classifiers, tuners, selectors : list of names or specs, optional
        By default, those that are installed. ``tuners=["none"]`` searches without tuning.
    features : list of names or specs, optional
        Feature makers. By default, those that are installed are tried and kept if they help. Named ones are always
        used, unless "none" is among them. ``["none"]`` makes no features.
    spaces : dict, optional
        Replaces components' spaces, as in ``{"rbf_svm": {"C": Choice([1, 10])}}``.
    outer_cv : "auto", int, splitter, list of folds or None, default="auto"
        The folds behind ``estimate_``. ``None`` gives no estimate, and the search all the time.
    inner_cv : "auto", int, splitter or list of folds, default="auto"
        The folds on which candidates are compared.
    time_gap : str, timedelta or float, default=0
        With ``time``, how long before its test rows a training window ends, such as "7d". A number counts seconds for
        dates, and else the column's own unit.
    entities : list of column names, optional
        With ``time``, the columns such as a card's or a shop's id whose earlier rows make a row's history.
    label_delay : str, timedelta or float, optional
        How long after a row its label is known, written as ``time_gap`` is. By default labels are no part of history.
    monotone : dict, optional
        From a number column's name to 1 or -1: the positive class's probability may only rise, or only fall, with it.
    pos_label : optional
        The class that matters. By default the rarest.
    types : dict, optional
        From a column's name to "number", "category", "text" or "date", where ``schema_`` shows the wrong one.
    drop, keep : list of column names, optional
        Columns to leave out, and columns to use although they look like an id or a copy of the label.
    threshold : "auto", float or "native", default="auto"
        The probability from which a row is positive, or "native" for the best classifier's own rule.
    prevalence : float or dict, optional
        The positive class's share of the rows in use, or shares by label, if the training rows were sampled by class.
    ensemble : bool, default=True
        If false, the model is the best single candidate, refitted on all rows.
    portable : bool, default=False
        Whether to search only what `export` can write as ONNX. Text columns are then left out.
    decimal : {".", ","}, optional
    day_first : bool, optional
        How numbers and dates in text cells are written, where the cells leave it open.
    n_jobs : int, default=-1
        Worker processes; -1 is one a core, up to 16. While some are idle, a fit may use their cores as threads.
    executor : distributed.Client or str, optional
        A Dask client or a scheduler's address, to run the trials there instead.
    run_dir : str or Path, optional
        A folder that keeps the trials, so that a rerun resumes.
    tracking : bool or str, default=False
        Whether to log to MLflow, or the URI to log to.
    random_state : int, default=0
    verbose : bool or "auto", default="auto"
        Whether to show progress. "auto" does so on a terminal.

    Attributes
    ----------
    classes_, pos_label_
        The labels in the order of the probability columns, and the one that matters.
    threshold_ : float or None
        ``None`` where no one threshold decides: with class weights, per-row costs or the native rule.
    estimate_ : DataFrame or None
        A row a metric, with the nested estimate and its 90% interval as ``mean``, ``low`` and ``high``.
    test_ : DataFrame or None
        The same table on the ``test`` rows, if `fit` was given any.
    ageing_ : DataFrame
        With ``time``, the metric in each outer window, and by how long after training a row came.
    leaderboard_ : DataFrame
        A row a trial, best first.
    resampling_ : DataFrame
        Each sampler against none, on the same folds.
    feature_making_ : DataFrame
        The feature makers, together and each, against the same candidate without them.
    made_columns_ : DataFrame
        A row for each column that the model makes: its ``maker``, its ``sources``, and the ``weight`` of its users.
    schema_ : DataFrame
        A row a training column: its ``type``, whether it is ``used``, and the ``reason`` if it is not.
    notes_ : list of str
        What the run set aside, changed or noticed.
    best_pipeline_ : imblearn.pipeline.Pipeline
        The best single candidate, fitted and uncalibrated.
    """

    _plugins: Sequence[Spec] = ()

    def __init__(
        self,
        metric: Any = "balanced_accuracy",
        *,
        time_budget: float | str | None = "auto",
        max_trials: int | None = None,
        samplers: Iterable[str | Spec] | None = None,
        classifiers: Iterable[str | Spec] | None = None,
        tuners: Iterable[str | Spec] | None = None,
        selectors: Iterable[str | Spec] | None = None,
        features: Iterable[str | Spec] | None = None,
        spaces: Mapping[str, Any] | None = None,
        outer_cv: Any = "auto",
        inner_cv: Any = "auto",
        time_gap: float | str | timedelta = 0,
        entities: Any = None,
        label_delay: float | str | timedelta | None = None,
        monotone: Mapping[Any, int] | None = None,
        pos_label: Any = None,
        types: Mapping[Any, str] | None = None,
        drop: Any = None,
        keep: Any = None,
        threshold: float | str = "auto",
        prevalence: float | Mapping[Any, float] | None = None,
        ensemble: bool = True,
        portable: bool = False,
        decimal: str | None = None,
        day_first: bool | None = None,
        n_jobs: int | None = -1,
        executor: Any = None,
        run_dir: str | Path | None = None,
        tracking: bool | str = False,
        random_state: Any = 0,
        verbose: bool | str = "auto",
    ) -> None:
        self.metric, self.time_budget, self.max_trials = metric, time_budget, max_trials
        self.samplers, self.classifiers, self.tuners, self.selectors = samplers, classifiers, tuners, selectors
        self.spaces, self.outer_cv, self.inner_cv, self.time_gap = spaces, outer_cv, inner_cv, time_gap
        self.pos_label, self.drop, self.keep, self.threshold, self.ensemble = pos_label, drop, keep, threshold, ensemble
        self.decimal, self.day_first, self.n_jobs, self.executor, self.run_dir = (
            decimal,
            day_first,
            n_jobs,
            executor,
            run_dir,
        )
        self.features = features
        self.entities = entities
        self.label_delay = label_delay
        self.monotone = monotone
        self.portable = portable
        self.types = types
        self.prevalence, self.tracking, self.random_state, self.verbose = prevalence, tracking, random_state, verbose

    def fit(
        self, X: Any, y: Any, groups: Any = None, time: Any = None, sample_weight: Any = None, test: Any = None
    ) -> AutoImbClassifier:
        """Search, estimate and finish.

        Parameters
        ----------
        X : pandas or polars frame, array or sparse matrix
        y : array-like
            Rows with no label are set aside.
        groups, time, sample_weight : array-like or column name, optional
            Rows of a group share a fold. With ``time``, every fold trains on the past.
        test : (X, y), optional
            Rows that nothing is fitted or chosen on. The finished model's table on them is ``test_``.
        """
        return self._fit(X, y, {"groups": groups, "time": time, "weights": sample_weight}, test)

    def refit(
        self, X: Any, y: Any, groups: Any = None, time: Any = None, sample_weight: Any = None, test: Any = None
    ) -> AutoImbClassifier:
        """A new model with the same members, settings and weights, fitted and calibrated on these rows.

        The parameters are as for `fit`. The columns that held the groups, time and weights then are the defaults.
        """
        model = self._fitted
        roles = renewal.renewed_roles(model, {"groups": groups, "time": time, "weights": sample_weight})
        settings = renewal.renewed_settings(model, X, roles, self._given_specs, self._spelling)
        return clone(self).set_params(**settings)._fit(X, y, roles, test, renewal.members_of(model))

    def predict(self, X: Any, history: Any = None) -> np.ndarray:
        """Each row's class under the model's decision rule. ``history`` is as for `predict_proba`."""
        return self.classes_[self._model_with(history).decide(X, self._spelling)[0]]

    def predict_proba(self, X: Any, history: Any = None) -> np.ndarray:
        """Calibrated probabilities, a column for each of ``classes_``.

        Parameters
        ----------
        X : pandas or polars frame, array or sparse matrix
        history : (X, y) or frame, optional
            For a model with ``entities``, what has happened since the training period. Labels may be missing. Its rows
            may also be in ``X``, and may be later than the row that is scored.
        """
        return self._model_with(history).predict_proba(X, self._spelling)

    def predict_frame(
        self, X: Any, history: Any = None, *, top: int | None = None, per: Any = None, time: Any = None
    ) -> pd.DataFrame:
        """The columns ``prediction`` and ``probability_LABEL`` for each class, from one pass.

        Parameters
        ----------
        X, history
            As for `predict_proba`.
        top : int, optional
            Flags so many rows in place of the model's rule, and adds each row's ``rank``. They are the likeliest, or
            with `Cost` those with the greatest ``expected_loss``.
        per : "hour", "day", "week", "month" or column name, optional
            Flags that many rows in each period, or for each value of the column.
        time : column name, optional
            The dates behind the periods. By default the model's time.
        """
        model, capacity = self._model_with(history), Capacity.of(top, per, time)
        answers = model.predict_frame(model.table_of(X, self._spelling), X, self._spelling)
        if capacity is None:
            return answers
        queue = capacity.queue(model, X, answers[model.probability_columns].to_numpy(), self._spelling)
        return capacity.applied(model, answers, ranks_in(queue), queue["priority"].to_numpy())

    def explain(self, X: Any, history: Any = None, *, label: Any = None, training: Any = None) -> pd.DataFrame:
        """Shapley values: a column for each input column, and ``base``. A row adds up to its log odds.

        Parameters
        ----------
        X, history
            As for `predict_proba`.
        label : optional
            The class whose log odds are explained. By default ``pos_label_``.
        training : frame, optional
            The rows to compare with, in place of those that the model keeps. A model of an earlier release keeps none.
        """
        model = self._model_with(history, training)
        index = X.index if isinstance(X, pd.DataFrame) else None
        return Explainer(model, label).explain(model.table_of(X, self._spelling), index)

    def evaluate(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        sample_weight: Any = None,
        by: Any = None,
        history: Any = None,
        *,
        against: Any = None,
        top: int | None = None,
        per: Any = None,
        time: Any = None,
        report: str | Path | None = None,
    ) -> pd.DataFrame:
        """The same table as ``estimate_``, on later or external rows.

        Parameters
        ----------
        X, y, groups, sample_weight
            As for `fit`.
        by : array-like, column name or list of column names, optional
            Gives the table for each value or band of this column, which need not be a feature. It has a count of
            ``rows``, and the ``gap`` from the largest slice.
        history : optional
            As for `predict_proba`. The labels ``y`` are history too, once ``label_delay`` has passed.
        against : AutoImbClassifier, array-like or column name, optional
            Another model or its scores. Adds how much better this one is: ``gain``, ``gain_low`` and ``gain_high``.
        top, per, time : optional
            As for `predict_frame`. With `Cost`, a row of ``savings`` is added.
        report : str or Path, optional
            Where to write a page for validating the model.
        """
        if isinstance(against, AutoImbClassifier):
            against = against._model_with(history if against._fitted.history else None)
        audit = Audit.of(
            self._model_with(history),
            X,
            y,
            self._spelling,
            groups=groups,
            weights=sample_weight,
            by=by,
            against=against,
            capacity=Capacity.of(top, per, time),
        )
        if report is not None:
            from automl_imb.report.validation import write_validation

            write_validation(audit, _name_of(X), report)
        if not audit.slices:
            return audit.overall
        return pd.concat(audit.sliced, names=["by"]) if lists_columns(by, len(y)) else next(iter(audit.sliced.values()))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The model's own metric on these rows, negated if lower is better."""
        objective = self._fitted.objective
        outcome = score_rows(self._fitted, X, y, self._spelling, weights=sample_weight).outcome
        return objective.sign * float(objective.measure(outcome)[0])

    def drift(
        self, X: Any, history: Any = None, *, training: Any = None, report: str | Path | None = None
    ) -> pd.DataFrame:
        """How new, unlabelled rows differ from the training rows: a row a column, and one for the ``prediction``.

        ``drifted`` says which have changed, and ``change`` how. The frame's ``attrs`` hold the share flagged and an
        estimate of the prevalence. With ``tracking``, the result is logged under the model's run.

        Parameters
        ----------
        X, history, training
            As for `explain`.
        report : str or Path, optional
            Where to write the result as a page.
        """
        from automl_imb.report.drift import write_drift_report
        from automl_imb.tracking.drift import log_drift

        model = self._model_with(history, training)
        count = DriftCount(model, self._spelling)
        count.add(X)
        table = count.table()
        if report is not None:
            write_drift_report(model, table, _name_of(X), report)
        for remark in filter(None, [*count.remarks, log_drift(self.tracking, model, table, _name_of(X))]):
            warn(remark)
        return table

    def set_objective(
        self, metric: Any = None, *, threshold: float | str | None = None, prevalence: Any = UNCHANGED
    ) -> AutoImbClassifier:
        """Decide for another purpose, with no refit. ``threshold_`` and ``estimate_`` follow.

        Parameters
        ----------
        metric, threshold : optional
            As in the constructor. A new metric without a threshold gets its own.
        prevalence : float, dict or None, optional
            The positive class's share of the rows in use, or shares by label. ``None`` is the training data's.
        """
        model = self._fitted
        decision, classes = model.decision, model.classes
        if metric is None and decision.objective is None:
            raise InputError("The function that this model was fitted for is not in its file. Pass a metric too.")
        threshold = threshold if threshold is not None else "auto" if metric is not None else decision.threshold
        check_threshold(threshold)
        if threshold == "native" and model.evidence.final.native is None:
            raise InputError("Only a model that was fitted with threshold='native' has that rule.")
        objective = as_objective(decision.objective if metric is None else metric, classes)
        odds = decision.odds if prevalence is UNCHANGED else odds_for(prevalence, classes, model.evidence.final.prior)
        decision = decide(model.evidence, with_column_names(objective, list(model.schema.names)), threshold, odds)
        self.model_ = replace(model, decision=decision)
        return self

    def save(self, path: str | Path) -> None:
        """Write a file that `load` opens, in this and every later release."""
        from automl_imb.model import file

        file.save(self._fitted, path, self._given_specs)

    def export(self, path: str | Path) -> None:
        """Write one ONNX file from raw columns to ``probabilities`` and ``label``, once it is found to match the model.

        It needs the onnx extra. A model that was fitted with ``portable=True`` has only parts that can be exported.
        """
        from automl_imb.export.file import export_onnx

        export_onnx(self._fitted, path, self._given_specs)

    def report(self, path: str | Path) -> None:
        """Write one HTML page about the data, the model and the search. It opens offline."""
        from automl_imb.report.page import write_report

        write_report(self._fitted, path)

    def to_optuna(self, storage: Any = None) -> dict[str, Any]:
        """The final search as Optuna studies, by recipe. With ``storage``, they are also written there."""
        with quiet_optuna:
            return export_studies(self._fitted.record, storage)

    def summary(self) -> dict[str, Any]:
        """The run's results as plain data."""
        return summarise(self._fitted)

    @property
    def classes_(self) -> np.ndarray:
        return self._fitted.classes.labels

    @property
    def pos_label_(self) -> Any:
        return self.classes_.tolist()[self.model_.classes.positive]

    @property
    def threshold_(self) -> float | None:
        return self._fitted.decision.cut

    @property
    def estimate_(self) -> pd.DataFrame | None:
        return self._fitted.decision.estimate

    @property
    def test_(self) -> pd.DataFrame | None:
        return self._fitted.decision.test

    @property
    def ageing_(self) -> pd.DataFrame:
        return ageing_table(self._fitted)

    @property
    def leaderboard_(self) -> pd.DataFrame:
        return self._fitted.record.leaderboard

    @property
    def resampling_(self) -> pd.DataFrame:
        return self._fitted.record.resampling

    @property
    def feature_making_(self) -> pd.DataFrame:
        return pd.DataFrame(self._fitted.record.facts.get("feature_making", []), columns=FEATURE_MAKING)

    @property
    def made_columns_(self) -> pd.DataFrame:
        return self._fitted.made_columns()

    @property
    def notes_(self) -> list[str]:
        return self._fitted.notes

    @property
    def schema_(self) -> pd.DataFrame:
        return self._fitted.schema.describe()

    @property
    def best_pipeline_(self) -> Any:
        return self._fitted.best_pipeline()

    @property
    def n_features_in_(self) -> int:
        return len(self._fitted.schema.names)

    @property
    def _fitted(self) -> FittedModel:
        check_is_fitted(self)
        return self.model_

    @property
    def _spelling(self) -> Spelling:
        return spelling_of(vars(self))

    @property
    def _given_specs(self) -> list[Spec]:
        """The components that were passed as specs, and so may not be installed."""
        given = (self.features, self.selectors, self.samplers, self.classifiers, self._plugins)
        specs = (each for kind in given for each in ([kind] if isinstance(kind, Spec) else kind or ()))
        return [each for each in specs if isinstance(each, Spec)]

    def _fit(self, X: Any, y: Any, roles: dict[str, Any], test: Any, fixed: Sequence[Any] = ()) -> AutoImbClassifier:
        settings = Settings(self.get_params(deep=False))
        with ExitStack() as searching, Tracker(self.tracking) as tracker:

            def start() -> float:
                # From here to the end of the fit, one Ctrl-C must not cost the model.
                searching.enter_context(deferring_interrupt())
                return tracker.start()

            with progress_display(self.verbose) as show:
                self._adopt(fit_model(settings, X, y, roles, [show, tracker.update], start, test, fixed))
            tracker.log(self.model_, self.save)
        return self

    def _model_with(self, history: Any, training: Any = None) -> FittedModel:
        model = self._fitted if training is None else self._fitted.with_training_rows(training, self._spelling)
        if history is None:
            return model
        if isinstance(history, tuple | list) and len(history) != 2:
            raise InputError("history must be a pair of rows and their labels, or the rows alone.")
        X, y = history if isinstance(history, tuple | list) else (history, None)
        return model.with_events(model.read_events(X, y, self._spelling))

    def _adopt(self, model: FittedModel) -> None:
        self.model_ = model
        # A plain attribute, as in scikit-learn: shap, for one, sets it.
        self.__dict__.pop("feature_names_in_", None)
        if model.schema.named:
            self.feature_names_in_ = np.array(model.schema.names, dtype=object)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """In a notebook, a fitted model shows its report."""
        if not hasattr(self, "model_"):
            return super()._repr_mimebundle_(**options)
        from automl_imb.report.page import embedded_report

        return {"text/plain": repr(self), "text/html": embedded_report(self.model_)}

    def __sklearn_clone__(self) -> AutoImbClassifier:
        # A client is a connection, which cannot be copied, so clones share it.
        return BaseEstimator.__sklearn_clone__(copy(self).set_params(executor=None)).set_params(executor=self.executor)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.non_deterministic = self.time_budget is not None and not (self.time_budget == "auto" and self.max_trials)
        return tags


def _name_of(X: Any) -> str:
    return str(getattr(X, "attrs", {}).get("name") or "new rows")


def load(path: str | Path, plugins: Iterable[Spec] = ()) -> AutoImbClassifier:
    """Open a saved model. No code from the file is run.

    Parameters
    ----------
    path : str or Path
    plugins : list of specs
        Needed only if the model uses a class from a spec that is not installed as a plugin.
    """
    from automl_imb.model import file

    plugins = list(plugins)
    model = file.load(path, plugins)
    settings = model.record.facts["settings"]
    estimator = AutoImbClassifier(model.decision.objective or "balanced_accuracy")
    plain = ("time_budget", "max_trials", "samplers", "classifiers", "tuners", "selectors", "pos_label", "ensemble")
    estimator.set_params(**{name: settings[name] for name in plain})
    estimator.set_params(
        types=model.schema.types, features=settings.get("features"), monotone=model.schema.monotone or None
    )
    estimator.set_params(portable=settings.get("portable", False))
    if history := model.history:
        estimator.set_params(entities=history.reader.entity_names, label_delay=history.measures.delay)
    estimator._adopt(model)
    estimator._plugins = plugins
    return estimator
