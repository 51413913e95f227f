"""Specs and costs of the built-in feature makers."""

from functools import partial
from importlib import import_module
from math import comb
from typing import Any

from automl_imb.contract import Choice, DataSummary, FeatureSpec, Float, Params, Start, hookimpl
from automl_imb_plugins.features import sizes
from automl_imb_plugins.lazy import later

# From this many training rows, made features come straight after the first start. Below it, variety comes first.
MANY_ROWS = 2000
AT_ONCE = -10.0
AFTER_VARIETY = 12.5
# With fewer rare rows than this, what a screening finds is chance.
FEWEST_RARE = 15
# For what a maker does with the frame, whatever its size.
FRAME_SECONDS = 0.005


@hookimpl
def automl_imb_features() -> list[FeatureSpec]:
    screening = partial(FeatureSpec, shared_cache="automl_imb_plugins.features")
    return [
        FeatureSpec("none", None, description="Makes no features"),
        FeatureSpec(
            "text",
            later("features.text.TextScores"),
            {"C": Float(0.03, 3, log=True)},
            starts=[Start({"C": 0.3}, AT_ONCE)],
            description="The cross-fitted score of a linear model of words, word pairs and characters",
            unsuitable=lambda data: None if data.columns_of("text") else "there is no text column",
            seconds=text_seconds,
            warm_up=later("features.ngrams.compile_hashing"),
        ),
        FeatureSpec(
            "dates",
            later("features.dates.DateFeatures"),
            starts=partial(opening, {}),
            description="The gaps between dates, and each one's place in its month and year",
            unsuitable=lambda data: None if data.columns_of("date") else "there is no date column",
            seconds=dates_seconds,
            onnx=later("features.onnx.dates"),
        ),
        FeatureSpec(
            "recency",
            recency,
            starts=partial(opening, {}),
            description="With a time, how lately each value of a wide category had a positive row",
            unsuitable=lambda data: None if n_timed(data) else "it needs a time of dates and a wide category",
            seconds=recency_seconds,
        ),
        screening(
            "categories",
            later("features.rates.CategoryRates"),
            starts=partial(opening, {}),
            description="Label rates and counts of categories and codes, alone and in pairs and triples",
            unsuitable=lambda data: too_scarce(data) if n_categories(data) else "there is no category or code",
            seconds=categories_seconds,
            onnx=later("features.onnx.categories"),
            warm_up=partial(import_module, "lightgbm"),
        ),
        screening(
            "arithmetic",
            later("features.arithmetic.ArithmeticFeatures"),
            {"least_gain": Choice([10.0, 0.0])},
            starts=partial(opening, {"least_gain": 10.0}),
            description="Differences, ratios, products and sums of two numbers",
            unsuitable=lambda data: too_scarce(data) if n_formulas(data) else "there are not two number columns",
            seconds=arithmetic_seconds,
            onnx=later("features.onnx.arithmetic"),
            warm_up=later("features.screening.compile_screening"),
        ),
        screening(
            "usual",
            later("features.usual.UsualValues"),
            starts=partial(opening, {}),
            description="A number, or a ratio of two, against its median for a category of many values",
            unsuitable=lambda data: too_scarce(data) if n_medians(data) else "it needs a number and a wide category",
            seconds=usual_seconds,
            onnx=later("features.onnx.usual"),
            warm_up=later("features.screening.compile_screening"),
        ),
    ]


def recency(data: DataSummary, **params: Any) -> Any:
    time = next((column.name for column in data.columns if column.is_time), "time")
    return later("features.recency.RecentLabels")(time=time, **params)


def opening(params: Params, data: DataSummary) -> list[Start]:
    return [Start(params, AT_ONCE if data.n_rows >= MANY_ROWS else AFTER_VARIETY)]


def too_scarce(data: DataSummary) -> str | None:
    return f"it needs {FEWEST_RARE} rare rows in each training fold" if n_rare(data) < FEWEST_RARE else None


def n_rare(data: DataSummary) -> int:
    return data.n_rows - max(data.class_counts)


def n_targets(data: DataSummary, most: int = sizes.MOST_TARGETS) -> int:
    return sizes.n_targets(data.n_classes, most)


def n_categories(data: DataSummary) -> int:
    whole = [column for column in data.columns_of("number") if column.is_whole]
    return len(data.columns_of("category")) + sum(sizes.may_be_code(each.n_values, data.n_rows) for each in whole)


def n_formulas(data: DataSummary) -> int:
    return 4 * comb(min(len(data.columns_of("number")), sizes.MOST_OPERANDS), 2)


def n_varied(data: DataSummary, column_type: str, most: int) -> int:
    return min(sum(column.n_values >= sizes.FEWEST_VALUES for column in data.columns_of(column_type)), most)


def n_medians(data: DataSummary) -> int:
    quantities = comb(n_varied(data, "number", sizes.MOST_COMPARED) + 1, 2)
    return quantities * n_varied(data, "category", sizes.MOST_GROUPINGS)


def n_timed(data: DataSummary) -> int:
    """The categories whose recent labels can be followed."""
    has_time = any(column.is_time for column in data.columns_of("date"))
    return n_varied(data, "category", sizes.MOST_GROUPINGS) if has_time else 0


def screened(data: DataSummary) -> int:
    return sizes.screened_rows(data.n_rows, n_rare(data))


def shared_seconds(data: DataSummary) -> float:
    """Each screening maker's part of the quick model, and its handling of the frames."""
    quick_model = n_targets(data) * (0.008 + screened(data) * (1.5e-6 + 8e-8 * len(data.columns)))
    return FRAME_SECONDS + quick_model / 3 + 1e-8 * (data.n_rows + data.n_scored) * len(data.columns)


def arithmetic_seconds(params: Params, data: DataSummary) -> float:
    formulas = n_formulas(data)
    cells = formulas * min(sizes.first_pass_rows(formulas), screened(data)) + min(formulas, sizes.SHORTLIST) * screened(
        data
    )
    return shared_seconds(data) + cells * (4e-9 + 2e-9 * n_targets(data))


def categories_seconds(params: Params, data: DataSummary) -> float:
    paired = min(n_categories(data), sizes.MOST_CATEGORIES)
    candidates = 2 * n_categories(data) + comb(paired, 2) + 4 * paired
    screening = candidates * n_targets(data) * (3e-5 + 1.5e-8 * screened(data))
    return shared_seconds(data) + screening + 1.5e-6 * data.n_rows + 3e-7 * data.n_scored


def usual_seconds(params: Params, data: DataSummary) -> float:
    return shared_seconds(data) + (4 + n_medians(data)) * 5e-8 * data.n_rows + 1e-7 * data.n_scored


def recency_seconds(params: Params, data: DataSummary) -> float:
    return FRAME_SECONDS + n_timed(data) * (1e-6 * data.n_rows + 1e-6 * data.n_scored)


def dates_seconds(params: Params, data: DataSummary) -> float:
    return FRAME_SECONDS + 1e-7 * (data.n_rows + data.n_scored) * len(data.columns_of("date"))


def text_seconds(params: Params, data: DataSummary) -> float:
    characters = params.get("characters", "auto")
    terms = sum(
        1 + each.length * (2.2 if sizes.wants_characters(characters, each.length) else 0.33)
        for each in data.columns_of("text")
    )
    fitting = 0.02 + 1.4e-7 * terms * data.n_rows
    return (
        FRAME_SECONDS
        + n_targets(data, sizes.MOST_TEXT_TARGETS) * fitting
        + 8e-8 * terms * (data.n_rows + data.n_scored)
    )
