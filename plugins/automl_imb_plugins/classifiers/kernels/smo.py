"""The dual problem of a support vector machine, solved by sequential minimal optimisation.

Pairs are chosen as in Fan, Chen and Lin (JMLR 6, 2005), which is also LIBSVM's rule. Calling scikit-learn's ``SVC``
instead costs more in checks than a small problem takes to solve.
"""

import numpy as np

from automl_imb_plugins.classifiers.compiling import compiled
from automl_imb_plugins.classifiers.kernels.gram import decay, measure

TOLERANCE = 5e-4
MOST_STEPS_A_ROW = 2000
FAR = np.float32(1e30)
# A key is a float's bits with a row's number in these lowest ones, so that one maximum finds both. It limits the rows.
ROW_BITS = 0x1FFF


@compiled()
def solve(
    kernel: np.ndarray,
    known: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    gamma: float,
    bounds: np.ndarray,
    coefficients: np.ndarray,
) -> float:
    """Fill ``coefficients``, which start at zero, and return the intercept, or NaN if the steps run out.

    The first five arguments are a `LazyKernel`. ``bounds`` holds C times each row's weight, negated for the negative
    class.
    """
    n_rows = len(bounds)
    # Each row's label less its score and the last highest of those, which leaves the rows that matter near zero, where
    # single precision is enough. Then what to add to that to rule out a row that cannot rise, or fall.
    residuals = np.empty(n_rows, np.float32)
    can_rise, can_fall = np.empty(n_rows, np.float32), np.empty(n_rows, np.float32)
    zero, one, least = np.float32(0), np.float32(1), np.float32(1e-12)
    for row in range(n_rows):
        residuals[row], can_rise[row], can_fall[row] = (one, zero, FAR) if bounds[row] > 0 else (-one, -FAR, zero)
    first = second = np.int64(0)
    top, highest, step = zero, 0.0, 0.0
    for _ in range(MOST_STEPS_A_ROW * n_rows):
        _fill(kernel, known, rows, columns, gamma, second)
        near_first, near_second, best, stride = kernel[first], kernel[second], np.int32(-(2**31)), np.float32(step)
        for row in range(n_rows):
            residuals[row] = residual = residuals[row] - top - stride * (near_first[row] - near_second[row])
            bits = np.float32(residual + can_rise[row]).view(np.int32)
            best = max(best, np.int32((bits ^ (bits >> 31 & 0x7FFFFFFF)) & ~ROW_BITS | row))
        first = np.int64(best & ROW_BITS)
        _fill(kernel, known, rows, columns, gamma, first)
        top, near_first, best, widest = residuals[first], kernel[first], np.int32(0), np.int32(0)
        highest += top
        for row in range(n_rows):
            apart = max(top - residuals[row] - can_fall[row], zero)
            gain = np.float32(apart * apart / max(one - near_first[row], least))
            best = max(best, np.int32(gain.view(np.int32) & ~ROW_BITS | row))
            widest = max(widest, np.float32(apart).view(np.int32))
        second = np.int64(best & ROW_BITS)
        if np.int32(widest).view(np.float32) < TOLERANCE:
            if abs(top) < 10 * TOLERANCE:
                break
            step = 0.0  # Look again from the new highest, in case too few digits hid a higher one.
            continue
        rise = max(bounds[first], 0.0) - coefficients[first]
        fall = coefficients[second] - min(bounds[second], 0.0)
        step = min((top - residuals[second]) / max(2 - 2 * near_first[second], 1e-12), rise, fall)
        coefficients[first] = max(bounds[first], 0.0) if step == rise else coefficients[first] + step
        coefficients[second] = min(bounds[second], 0.0) if step == fall else coefficients[second] - step
        can_rise[first], can_fall[first] = -FAR if step == rise else zero, zero
        can_rise[second], can_fall[second] = zero, FAR if step == fall else zero
    else:
        return np.nan
    lowest = FAR
    for row in range(n_rows):
        lowest = min(lowest, residuals[row] + can_fall[row])
    return highest + (lowest - top) / 2


@compiled(inner=True)
def _fill(kernel: np.ndarray, known: np.ndarray, rows: np.ndarray, columns: np.ndarray, gamma: float, at: int) -> None:
    if not known[at]:
        measure(rows[at : at + 1], columns, np.bool_(False), kernel[at : at + 1])
        decay(kernel[at], gamma)
        known[at] = True
