"""The graph's inputs, and the steps from them to what a `Table` holds."""

from collections.abc import Sequence

import numpy as np

from automl_imb.contract.tensor import Tensor, apply, hstack, where
from automl_imb.contract.tensor_trees import Steps, stepped
from automl_imb.schema.categories import AMBIGUOUS, MISSING, UNKNOWN
from automl_imb.schema.column import Column
from automl_imb.schema.parser import LARGEST_NUMBER
from automl_imb.schema.table import DAYS_A_YEAR, FIRST_WEEKDAY, SECONDS_A_DAY
from automl_imb.schema.values import BLANKS, PANDAS_GAPS
from automl_imb.schema.zones import local_clock

INPUT = "Input"
# A zone's changes of clock are looked for from 1970 to 2100, each half hour.
ZONE_SECONDS = np.arange(0, 130 * DAYS_A_YEAR * SECONDS_A_DAY, 1800)


class Inputs:
    """An input for each of the ``columns``. It is also the `Columns` that feature makers' converters get."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = {column.name: column for column in columns}
        self.tensors = [apply(INPUT, name=each.name, is_text=each.kind == "category") for each in columns]
        pairs = list(zip(columns, self.tensors, strict=True))
        self._quantities = [column.name for column in columns if column.kind != "category"]
        self._categories = [column for column in columns if column.kind == "category"]
        self._doubles = _as_matrix([tensor for column, tensor in pairs if column.kind != "category"])
        self.codes = _as_matrix([_codes(column, tensor) for column, tensor in pairs if column.kind == "category"])

    def given(self, names: Sequence[str]) -> Tensor:
        """Numbers, or dates in seconds."""
        sound = self._doubles.below(np.nextafter(LARGEST_NUMBER, np.inf))
        return sound if list(names) == self._quantities else sound.columns([*map(self._quantities.index, names)])

    def table_numbers(self, columns: Sequence[Column]) -> list[Tensor]:
        """Those of `assemble`, as one block or none. No stray word can come as a double, so none is flagged."""
        plain = [column.name for column in columns if column.kind == "number"]
        blocks, places, width = [self.given(plain)] if plain else [], list[int](), len(plain)
        for column in columns:
            made = self._calendar(column) if column.type == "date" else []
            made += [self.given([column.name]).filled(0) * 0 for _ in column.flagged]
            if column.kind == "number":
                places.append(plain.index(column.name))
            places += range(width, width + len(made))
            blocks, width = blocks + made, width + len(made)
        if not blocks:
            return []
        return [hstack(blocks) if places == sorted(places) else hstack(blocks).columns(places)]

    def numbers(self, names: Sequence[str]) -> Tensor:
        if all(name in self._quantities for name in names):
            return self.given(names)
        new = [len(column.words) for column in self._categories]
        positions = where(self.codes < MISSING, new, where(self.codes < 0, np.nan, self.codes))
        order = [*(column.name for column in self._categories), *self._quantities]
        everything = hstack([positions, self.given(self._quantities)] if self._quantities else [positions])
        return everything.columns([*map(order.index, names)])

    def categories(self, name: str) -> Sequence[str] | None:
        column = self.columns[name]
        return list(column.categorical.categories) if column.kind == "category" else None

    def has_zone(self, name: str) -> bool:
        return self.columns[name].zone is not None

    def days(self, name: str, in_utc: bool = False) -> Tensor:
        seconds, zone = self.given([name]), self.columns[name].zone
        if zone is not None and not in_utc:
            offsets = local_clock(ZONE_SECONDS, np.zeros(len(ZONE_SECONDS)), zone) - ZONE_SECONDS
            changes = np.flatnonzero(np.diff(offsets)) + 1
            edges = np.nextafter(ZONE_SECONDS[changes], -np.inf)
            seconds = seconds + stepped(seconds, [Steps(0, edges, offsets[[0, *changes]], 0)])
        return seconds / SECONDS_A_DAY

    def _calendar(self, column: Column) -> list[Tensor]:
        days = self.days(column.name)
        recurring = [apply("Floor", days + FIRST_WEEKDAY) % 7, days % 1 * 24]
        return recurring if column.kind == "clock" else [*recurring, days, days % DAYS_A_YEAR]


def _as_matrix(vectors: Sequence[Tensor]) -> Tensor:
    """In three steps however many there are. With none, the result must not be used."""
    return apply("Transpose", apply("Reshape", apply("Concat", *vectors, axis=0), np.array([len(vectors), -1])))


def _codes(column: Column, words: Tensor) -> Tensor:
    """The model's own codes for its training cells, also in another case or as a float is written, and for a gap."""
    cases = (str, str.lower, str.upper, str.title)
    as_floats = {f"{word}.0" for word in column.words if word.isdecimal()}
    known = (*column.words, *column.variants, *BLANKS, *PANDAS_GAPS)
    spellings = sorted({case(word) for word in known for case in cases} | as_floats)
    meant = {MISSING: column.gap_code, AMBIGUOUS: UNKNOWN}
    codes = [meant.get(code, code) for code in map(column.vocabulary.code, spellings)]
    unknown = np.array([UNKNOWN], float)
    return apply(
        "LabelEncoder", words, keys_strings=spellings, values_tensor=np.array(codes, float), default_tensor=unknown
    )
