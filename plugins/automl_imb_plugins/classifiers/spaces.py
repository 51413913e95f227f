"""Parts of search spaces that several families share."""

from automl_imb.contract import Choice, Space

BALANCE: Space = {"balance": Choice([0.0, 0.5, 1.0])}
# For models that are smooth in their features, and so depend on the features' scales.
SMOOTH_VIEWS: Space = {"view": Choice(["scaled", "ranked", "whitened"])}
SMOOTH: Space = {**SMOOTH_VIEWS, **BALANCE}
# For trees that take neither missing values nor category codes.
TREE_VIEWS: Space = {"view": Choice(["encoded", "projected"])}
