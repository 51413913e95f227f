"""The model as MLflow loads and serves it. Logged models name this module, so it must keep its name."""

from pathlib import Path
from typing import Any

import pandas as pd


class Served:
    """Answers with the label under the model's own rule, and a probability a class."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def predict(self, rows: Any) -> pd.DataFrame:
        return self.model.predict_frame(rows)


def _load_pyfunc(path: str | Path) -> Served:
    import automl_imb

    return Served(automl_imb.load(path))
