"""Sizes that the families' cost functions share.

A cost function gives the rough seconds of one fit and its predictions on one core. Its coefficients are seconds for
each unit of work, and need only be of the right order: the search corrects them by what it measures.
"""

from automl_imb.contract import DataSummary, Params

# The "projected" view adds at most this many principal components, and two more columns.
MOST_COMPONENTS = 64
# These leave about 40 rare rows and 250 in all to stop early by. With fewer, the choice is mostly luck.
FEWEST_RARE_ROWS = 300
FEWEST_ROWS = 2000


def n_models(data: DataSummary) -> int:
    """How many models it takes to score each class against the rest."""
    return 1 if data.n_classes == 2 else data.n_classes


def n_columns(params: Params, data: DataSummary) -> int:
    """The width of the view that a point asks for."""
    if params.get("view") == "projected":
        return data.n_features + min(data.n_features, MOST_COMPONENTS) + 2
    if params.get("view") in ("native", "coded"):
        return data.n_features - sum(len(block) - 1 for block in data.categorical)
    return data.n_features


def can_stop_early(data: DataSummary) -> bool:
    """Whether an eighth of the rows holds enough of the rarer classes to tell a gain from noise."""
    return data.n_rows - max(data.class_counts) >= FEWEST_RARE_ROWS and data.n_rows >= FEWEST_ROWS
