"""The passes over a block of a kernel matrix, compiled. NumPy's exponential alone takes longer than all of them."""

import numpy as np
from numba import uint64

from automl_imb_plugins.classifiers.compiling import compiled

# So many rows share each reading of the centres.
TILE = 8


@compiled(nogil=True, fastmath={"contract"})
def measure(rows: np.ndarray, centres: np.ndarray, root: bool, out: np.ndarray) -> None:
    """Squared distances, or with ``root`` plain ones. ``centres`` is by column, and the columns come in fours."""
    count, zero = uint64(centres.shape[1]), np.float32(0)
    for first in range(uint64(0), uint64(len(rows)), uint64(TILE)):
        last = min(first + uint64(TILE), uint64(len(rows)))
        for row in range(first, last):
            for at in range(count):
                out[row, at] = zero
        for one in range(uint64(0), uint64(len(centres)), uint64(4)):
            two, three, four = one + uint64(1), one + uint64(2), one + uint64(3)
            for row in range(first, last):
                x1, x2, x3, x4 = rows[row, one], rows[row, two], rows[row, three], rows[row, four]
                for at in range(count):
                    a, b = centres[one, at] - x1, centres[two, at] - x2
                    c, d = centres[three, at] - x3, centres[four, at] - x4
                    out[row, at] = out[row, at] + a * a + b * b + c * c + d * d
        for row in range(first, last if root else first):
            for at in range(count):
                out[row, at] = np.sqrt(out[row, at])


@compiled(nogil=True, fastmath={"contract"})
def decay(distances: np.ndarray, gamma: float) -> None:
    """Replace each distance by exp(-gamma times it), as a whole power of two times a series for the rest."""
    single = np.float32
    rate = single(-gamma / np.log(2.0))
    for at in range(len(distances)):
        power = max(rate * distances[at], single(-43))  # Products of smaller numbers are slow.
        whole = np.int32(power - single(0.5))
        rest = (power - single(whole)) * single(np.log(2.0))
        series = single(1 / 24) + rest * (single(1 / 120) + rest * single(1 / 720))
        series = single(1) + rest * (single(1) + rest * (single(1 / 2) + rest * (single(1 / 6) + rest * series)))
        distances[at] = np.int32(single(series).view(np.int32) + (whole << 23)).view(np.float32)


@compiled(nogil=True, fastmath={"contract", "reassoc"})
def weigh(kernel: np.ndarray, coefficients: np.ndarray, out: np.ndarray) -> None:
    """Each row of the kernel times each row of the coefficients, summed in double precision."""
    for row in range(len(kernel)):
        for output in range(len(coefficients)):
            total = 0.0
            for at in range(kernel.shape[1]):
                total += kernel[row, at] * coefficients[output, at]
            out[row, output] = total
