"""The model as MLflow loads and serves it. Logged models name this module, so it must keep its name."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from automl_imb.schema.gaps import GapCount
from automl_imb.schema.spelling import UNSTATED
from automl_imb.tracking.description import input_types
from automl_imb.tracking.inputs import pass_cells_as_sent

# Some classifiers compile code once they meet a large batch or several small ones. No request should wait for that.
REHEARSED_ROWS = (1, 1, 1, 1000)


class Served:
    """Answers with the label under the model's own rule, and a probability a class."""

    def __init__(self, model: Any) -> None:
        self.model = model
        fitted = model.model_
        with suppress(Exception):  # A plugin's classifier may refuse a row of gaps.
            for rows in REHEARSED_ROWS:
                blank = pd.DataFrame(index=range(rows), columns=fitted.schema.names, dtype=float)
                table = fitted.table_of(blank, UNSTATED, GapCount(()))  # Counting no columns spares the warning.
                fitted.decide_on(table, blank, UNSTATED)

    def predict(self, rows: Any) -> pd.DataFrame:
        return self.model.predict_frame(rows)


def _load_pyfunc(path: str | Path) -> Served:
    import automl_imb

    model = automl_imb.load(path)
    pass_cells_as_sent(input_types(model.model_))
    return Served(model)
