"""Arithmetic that is written down instead of carried out, so that it can be saved as an ONNX graph."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

# ONNX's numbers for these types.
FLOAT, INTEGER, DOUBLE = 1, 7, 11


@dataclass(frozen=True, eq=False)
class Tensor:
    """The result of one ONNX operator. Unless stated, it is a matrix of doubles with a row for each row of data.

    ``+ - * / ** @ % < <= > >=`` and ``abs`` work on it as in NumPy, with other tensors, arrays and numbers. For
    equality, use ``apply("Equal", ...)``.
    """

    operator: str
    inputs: tuple[Tensor | np.ndarray, ...] = ()
    attributes: dict[str, Any] = field(default_factory=dict)

    # So that an array on the left leaves the operation to this class.
    __array_ufunc__ = None

    def __add__(self, other: Any) -> Tensor:
        return apply("Add", self, _double(other))

    def __sub__(self, other: Any) -> Tensor:
        return apply("Sub", self, _double(other))

    def __rsub__(self, other: Any) -> Tensor:
        return apply("Sub", _double(other), self)

    def __mul__(self, other: Any) -> Tensor:
        return apply("Mul", self, _double(other))

    def __truediv__(self, other: Any) -> Tensor:
        return apply("Div", self, _double(other))

    def __rtruediv__(self, other: Any) -> Tensor:
        return apply("Div", _double(other), self)

    def __pow__(self, other: Any) -> Tensor:
        return apply("Pow", self, _double(other))

    def __neg__(self) -> Tensor:
        return apply("Neg", self)

    def __le__(self, other: Any) -> Tensor:
        return apply("LessOrEqual", self, _double(other))

    def __matmul__(self, other: Any) -> Tensor:
        return apply("MatMul", self, _double(other))

    def __mod__(self, divisor: float) -> Tensor:
        remainder = apply("Mod", self, _double(divisor), fmod=1)
        return where(remainder < 0, remainder + divisor, remainder)

    def __lt__(self, other: Any) -> Tensor:
        return apply("Less", self, _double(other))

    def __gt__(self, other: Any) -> Tensor:
        return apply("Greater", self, _double(other))

    def __ge__(self, other: Any) -> Tensor:
        return apply("GreaterOrEqual", self, _double(other))

    def __abs__(self) -> Tensor:
        return apply("Abs", self)

    __radd__ = __add__
    __rmul__ = __mul__

    def columns(self, positions: Any) -> Tensor:
        """The columns at these positions, which may repeat."""
        return apply("Gather", self, np.array(positions, np.int64), axis=1)

    def cast(self, to: int) -> Tensor:
        return apply("Cast", self, to=to)

    def clip(self, low: float, high: float) -> Tensor:
        return apply("Clip", self, _double(low), _double(high))

    def filled(self, values: Any) -> Tensor:
        """With these values in place of NaN."""
        return where(apply("IsNaN", self), values, self)

    def below(self, limit: float) -> Tensor:
        """With NaN in place of each value that is not smaller in size than ``limit``."""
        return where(abs(self) < limit, self, np.nan)

    def arcsinh(self) -> Tensor:
        """ONNX Runtime's own takes single precision only."""
        return apply("Sign", self) * apply("Log", abs(self) + apply("Sqrt", self * self + 1))

    def index_into(self, table: np.ndarray) -> Tensor:
        """The entries of a vector, or for one column the rows of a matrix, at the positions that this holds."""
        places = self.cast(INTEGER)
        return apply("Gather", table, places if table.ndim == 1 else apply("Squeeze", places, np.array([1])))


class Columns(Protocol):
    """The user's columns, as a feature maker's converter gets them."""

    def numbers(self, names: Sequence[str]) -> Tensor:
        """These columns side by side. A category is its position among its `categories`. A missing cell is NaN."""

    def categories(self, name: str) -> Sequence[str] | None:
        """A category's values, as its column in the maker's frame has them. ``None`` for a number."""

    def days(self, name: str, in_utc: bool = False) -> Tensor:
        """A date's days since 1970, by the column's own clock unless it has a zone and is wanted ``in_utc``."""

    def has_zone(self, name: str) -> bool: ...


def apply(operator: str, *inputs: Tensor | np.ndarray, **attributes: Any) -> Tensor:
    """Any operator with one output, of ONNX's operator set 21 or of set 5 of ``ai.onnx.ml``."""
    return Tensor(operator, inputs, attributes)


def where(condition: Tensor | np.ndarray, then: Any, otherwise: Any) -> Tensor:
    return apply("Where", condition, _double(then), _double(otherwise))


def hstack(blocks: Sequence[Tensor]) -> Tensor:
    return apply("Concat", *blocks, axis=1) if len(blocks) > 1 else blocks[0]


def _double(value: Any) -> Tensor | np.ndarray:
    return value if isinstance(value, Tensor) else np.asarray(value, float)
