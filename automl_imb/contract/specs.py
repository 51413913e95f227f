"""Specs: what a plugin says about each of its components."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from importlib.util import find_spec
from typing import Any, ClassVar, NamedTuple

from automl_imb.contract.signatures import parameter_names
from automl_imb.contract.spaces import Choice, Float, Int, Params, Space
from automl_imb.contract.tensor import Columns, Tensor
from automl_imb.errors import InputError, unknown

VIEWS = ("native", "coded", "encoded", "scaled", "ranked", "whitened", "projected")
OPTIONAL_KINDS = ("feature", "sampler", "selector")


class ColumnSummary(NamedTuple):
    """One of the user's columns, as a feature maker will get it.

    ``n_values`` is how many different values it has; for a number, among 2,000 rows. ``is_whole`` says whether a number
    has no fractions there, and ``length`` is a text's mean number of characters. ``is_time`` marks the run's time.
    """

    name: str
    type: str
    n_values: int = 0
    is_whole: bool = False
    length: float = 0.0
    is_time: bool = False


@dataclass(frozen=True)
class DataSummary:
    """The shape of a training set.

    Attributes
    ----------
    class_counts
        Rows in each class. Given to ``space`` and ``unsuitable``, the fewest that any training fold has.
    n_features
        Columns.
    categorical
        For each categorical feature, the columns that stand for it: in the classifier's view when given to ``build``,
        and otherwise roughly as in the "encoded" view.
    n_scored
        Given to ``seconds`` and ``warm_up``: how many rows a fitted model then has to score.
    columns
        The user's columns that are in use. They are not given to the ``build`` of a selector, sampler or classifier.
    has_time
        Given to ``seconds``: whether the rows have a time.
    """

    class_counts: tuple[int, ...]
    n_features: int
    categorical: tuple[tuple[int, ...], ...] = ()
    n_scored: int = 0
    columns: tuple[ColumnSummary, ...] = ()
    has_time: bool = False

    def columns_of(self, column_type: str) -> list[ColumnSummary]:
        """Those that are a "number", "category", "text" or "date"."""
        return [column for column in self.columns if column.type == column_type]

    @property
    def n_rows(self) -> int:
        return sum(self.class_counts)

    @property
    def n_classes(self) -> int:
        return len(self.class_counts)

    @property
    def rarest(self) -> int:
        return min(self.class_counts)


@dataclass(frozen=True)
class Start:
    """A point to try before tuning.

    The starts of all components, in order of ``rank``, open the search. The default rank comes after the few built-in
    starts that every run needs. ``rows`` bounds a classifier's training rows until it has shown its worth.
    """

    params: Params
    rank: float = 5.5
    rows: int | None = None


Starts = Sequence[Start | Params]


@dataclass(frozen=True)
class Spec:
    """What all kinds of component have in common.

    Attributes
    ----------
    name
        What users call the component.
    build
        A class or function that takes a point of ``space`` as keywords and returns the unfitted component. If it has a
        parameter named ``data``, that receives the `DataSummary` of the rows about to be fitted. The search sets
        ``random_state`` and ``n_jobs`` on the result. ``None`` for a feature maker, sampler or selector that does
        nothing.
    space
        Parameters to search, or a function from a `DataSummary` to them.
    starts
        Points to try first, or a function from a `DataSummary` to them. Without any, it is the space's middle.
    description
        One line for ``automl-imb plugins``.
    multiclass
        Whether it takes more than two classes.
    max_rows
        Training folds are cut to this size by dropping rows of the common classes.
    unsuitable
        A function from a `DataSummary` to the reason why the component does not suit it, or ``None``.
    requires
        Modules that must be installed for it to work.
    trusted
        Classes, or their dotted names, that its fitted state holds besides scikit-learn's estimators and the built
        class itself. A model file may hold only these.
    moved
        For each class in its fitted state that was moved or renamed, the former dotted name and the current one. Models
        that were stored under the former name then still open. The current classes are trusted.
    warm_up
        One-off work, such as compiling, that a worker does before the first fit is timed. A parameter named ``data``
        receives the `DataSummary` of the whole table.
    default
        Whether a search that names no components of this kind includes it.
    """

    kind: ClassVar[str]

    name: str
    build: Callable[..., Any] | None
    space: Space | Callable[[DataSummary], Space] = field(default_factory=dict)
    _: KW_ONLY
    starts: Starts | Callable[[DataSummary], Starts] = ()
    description: str = ""
    multiclass: bool = True
    max_rows: int | None = None
    unsuitable: Callable[[DataSummary], str | None] | None = None
    requires: Sequence[str] = ()
    trusted: Sequence[type | str] = ()
    moved: Mapping[str, str] = field(default_factory=dict, repr=False)
    warm_up: Callable[..., object] | None = None
    default: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name or "+" in self.name:
            raise InputError(f"{self.name!r} cannot name a {self.kind}: use a word without '+'.")
        if not callable(self.build) and not (self.build is None and self.kind in OPTIONAL_KINDS):
            raise InputError(f"The {self.kind} {self.name!r} needs a class or function as build, not {self.build!r}.")
        if not callable(self.space):
            self._checked(self.space)

    def space_for(self, data: DataSummary) -> Space:
        return self._checked(self.space(data)) if callable(self.space) else self.space

    def starts_for(self, data: DataSummary) -> list[Start]:
        starts = self.starts(data) if callable(self.starts) else self.starts
        return [start if isinstance(start, Start) else Start(start) for start in starts]

    def missing_modules(self) -> list[str]:
        return [module for module in self.requires if find_spec(module) is None]

    def why_unsuitable(self, data: DataSummary) -> str | None:
        if missing := self.missing_modules():
            return f"it needs {' and '.join(missing)} to be installed"
        if data.n_classes > 2 and not self.multiclass:
            return "it takes two classes only"
        return self.unsuitable(data) if self.unsuitable else None

    def create(self, params: Params, **offered: Any) -> Any:
        """Call ``build`` with ``params``, and with each of ``offered`` that it has a parameter for."""
        assert self.build is not None
        return self.build(**_wanted(self.build, offered), **params)

    def warm(self, data: DataSummary) -> None:
        if self.warm_up:
            self.warm_up(**_wanted(self.warm_up, {"data": data}))

    def _checked(self, space: Space) -> Space:
        if not isinstance(space, Mapping) or not all(isinstance(each, Float | Int | Choice) for each in space.values()):
            raise InputError(f"The space of {self.name!r} must map names to Float, Int or Choice, not {space!r}.")
        return space


@dataclass(frozen=True, kw_only=True)
class CachingSpec(Spec):
    """A spec whose component may share work between fits on the same rows, through a ``cache``.

    Attributes
    ----------
    shared_cache
        A name under which its ``cache`` is shared: specs that give the same name read each other's entries, so their
        keys must mean the same. Without one, the cache is the spec's own.
    """

    shared_cache: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.shared_cache is not None and not (isinstance(self.shared_cache, str) and self.shared_cache):
            raise InputError(f"The shared_cache of {self.name!r} must be a name or None, not {self.shared_cache!r}.")

    @property
    def cache_scope(self) -> tuple[str, str]:
        """What sets its cache's entries apart from those of other specs. A shared name is never a spec's own scope."""
        if self.shared_cache is None:
            return ("own", self.name)
        return ("shared", self.shared_cache)


@dataclass(frozen=True, kw_only=True)
class FeatureSpec(CachingSpec):
    """A feature maker: a scikit-learn transformer from a frame of the user's columns to a frame of columns to add.

    Training rows go through ``fit_transform``, so that it can cross-fit. See `Spec` for the shared fields.

    Attributes
    ----------
    seconds
        A function from a point and a `DataSummary` to the rough time of one fit, with the transform of the scored rows.
    onnx
        A function from the fitted maker and the `Columns` to a `Tensor` of its columns, which must all be numbers.
        Without one it cannot be exported.
    """

    kind = "feature"

    onnx: Callable[[Any, Columns], Tensor] | None = field(default=None, repr=False)
    seconds: Callable[[Params, DataSummary], float] | None = None


@dataclass(frozen=True, kw_only=True)
class ClassifierSpec(CachingSpec):
    """A scikit-learn classifier with ``predict_proba`` or ``decision_function``. See `Spec` for the shared fields.

    The search itself takes two names out of a point: ``view`` overrides the field below, and ``balance`` weights each
    class by its inverse frequency to that power, which needs ``sample_weight`` in ``fit``.

    Attributes
    ----------
    view
        The features that it wants, one of `VIEWS`. Only "native" and "coded" hold missing values and category codes.
        In "coded" every category is left as it is, however many values it has.
    seconds
        A function from a point and a `DataSummary` to the rough time of one fit on one core.
    refit
        Whether it ships in an ensemble as one fit on all the rows, instead of as the average of its fold models. That
        suits a classifier which is slow to predict and gains little from averaging.
    validation
        Whether a ``fit`` that takes a `Context` gets rows set aside for early stopping; or a function from a point and
        a `DataSummary` to that. Without them it trains on all the rows.
    threads
        Whether it can use several threads, with the same result. It then gets them when fits are fewer than cores,
        through ``n_jobs`` and the `Context`.
    stronger
        A function from a point and a `DataSummary` to a slower and usually better point, or ``None`` if there is none.
        The search tries it when the point has proved its worth. It may lie outside ``space``.
    reseed
        Whether fits with different seeds differ enough for their average to be better.
    monotone
        Whether its ``fit`` keeps to the `Context`'s ``monotone``. If not, it is left out of a run that has any.
    onnx
        A function from the fitted classifier and a `Tensor` of its features to one of its ``decision_function``, with
        one column for two classes, or else of its ``predict_proba``. Without one it cannot be exported.
    """

    kind = "classifier"

    view: str = "scaled"
    refit: bool = False
    validation: bool | Callable[[Params, DataSummary], bool] = True
    threads: bool = False
    stronger: Callable[[Params, DataSummary], Params | None] | None = None
    reseed: bool = False
    monotone: bool = field(default=False, repr=False)
    onnx: Callable[[Any, Tensor], Tensor] | None = field(default=None, repr=False)
    seconds: Callable[[Params, DataSummary], float] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.view not in VIEWS:
            raise unknown("view", self.view, VIEWS)

    def wants_validation(self, params: Params, data: DataSummary) -> bool:
        return self.validation(params, data) if callable(self.validation) else self.validation


@dataclass(frozen=True, kw_only=True)
class SamplerSpec(Spec):
    """A class rebalancer with imbalanced-learn's ``fit_resample``. See `Spec` for the shared fields.

    Attributes
    ----------
    weights
        Whether it only repeats or drops rows and sets ``sample_indices_``, so that row weights can follow them.
    seconds
        A function from a point and a `DataSummary` to the rough time of one call on one core.
    """

    kind = "sampler"

    weights: bool = False
    seconds: Callable[[Params, DataSummary], float] | None = None


@dataclass(frozen=True, kw_only=True)
class SelectorSpec(Spec):
    """A scikit-learn feature selector, with ``get_support``. See `Spec` for the shared fields.

    Attributes
    ----------
    seconds
        A function from a point and a `DataSummary` to the rough time of one fit on one core.
    """

    kind = "selector"

    seconds: Callable[[Params, DataSummary], float] | None = None


@dataclass(frozen=True, kw_only=True)
class TunerSpec(Spec):
    """An Optuna sampler. ``build`` may have the parameters ``seed`` and ``space`` (Optuna distributions by name).

    Attributes
    ----------
    exhaustive
        Whether it lists a finite set of points, whatever their scores. The list is made once for all the searches of a
        run, and a search with only such tuners scores each point once, on all the folds.
    """

    kind = "tuner"

    exhaustive: bool = False


def noun(kind: str) -> str:
    """What a kind of component is called in a sentence."""
    return "feature maker" if kind == "feature" else kind


def _wanted(function: Callable[..., Any], offered: Params) -> dict[str, Any]:
    try:
        return {name: value for name, value in offered.items() if name in parameter_names(function)}
    except ValueError:  # Some built-in functions state none.
        return {}
