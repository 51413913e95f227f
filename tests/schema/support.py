"""Short ways to put cells through the schema."""

import numpy as np
import pandas as pd

from automl_imb.schema.cells import Cells
from automl_imb.schema.inference import find_columns
from automl_imb.schema.learning import learn
from automl_imb.schema.parser import Parser
from automl_imb.schema.spelling import UNSTATED

NAN = np.nan
DAY = 86_400
HOUR = 3600


def parser_of(cells, stated=UNSTATED, **others):
    frame = pd.DataFrame({"c": cells, **others})
    return Parser({name: Cells.of(series) for name, series in frame.items()}, stated)


def learnt(cells, stated=UNSTATED, asked=None, y=None, **others):
    """The column that a fit finds in these cells, and their values."""
    parser = parser_of(cells, stated, **others)
    return learn(parser, find_columns(parser, {"c": asked} if asked else {}, y)[0]["c"])


def later(column, cells, stated=UNSTATED):
    """The values of later cells, which must be the same for each cell alone."""
    together = parser_of(cells, stated).read(column)
    index = pd.RangeIndex(1)
    alone = [Parser({"c": Cells("c", [cell], index)}, stated).read(column)[0] for cell in pd.Series(cells).tolist()]
    np.testing.assert_array_equal(alone, together)
    return together


def words(column, cells):
    """The category that each later cell is taken for."""
    return [{-1: "(missing)", -2: "(unknown)"}.get(code) or column.words[int(code)] for code in later(column, cells)]
