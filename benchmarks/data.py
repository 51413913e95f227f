"""The benchmarks' data sets: each CSV of a folder, with its label in a column named "target"."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

OUTER = StratifiedKFold(3, shuffle=True, random_state=0)


def data_sets(folder: Path, only: str | None = None) -> Iterator[tuple[str, pd.DataFrame, np.ndarray]]:
    """Name, features, and labels coded from the commonest class to the rarest."""
    for path in sorted(folder.glob("*.csv*")):
        name = path.name.split(".")[0]
        if only is None or name in only.split(","):
            frame = pd.read_csv(path)
            labels = frame.pop("target")
            yield (
                name,
                frame,
                labels.map({label: at for at, label in enumerate(labels.value_counts().index)}).to_numpy(),
            )
