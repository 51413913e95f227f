"""The dual problem of a support vector machine, solved by sequential minimal optimisation.

Pairs are chosen as in Fan, Chen and Lin (JMLR 6, 2005), which is also LIBSVM's rule. Calling scikit-learn's ``SVC``
instead costs more in checks than a small problem takes to solve.
"""

import numpy as np

from automl_imb_plugins.classifiers.compiling import compiled

TOLERANCE = 5e-4
MOST_STEPS_A_ROW = 2000
FAR = 1e30
BLOCK = 256


@compiled()
def solve(kernel: np.ndarray, bounds: np.ndarray, coefficients: np.ndarray) -> float:
    """Fill ``coefficients``, which start at zero, and return the intercept.

    ``kernel`` has ones on its diagonal. ``bounds`` holds C times each row's weight, negated for the negative class.
    """
    n_rows = len(bounds)
    # Each row's label less its score, and what to add to that to rule out a row that cannot rise, or fall.
    residuals, can_rise, can_fall = np.empty(n_rows), np.empty(n_rows, np.float32), np.empty(n_rows, np.float32)
    rising, falling, gains = np.empty(n_rows, np.float32), np.empty(n_rows, np.float32), np.empty(n_rows, np.float32)
    for row in range(n_rows):
        positive = bounds[row] > 0
        residuals[row] = 1.0 if positive else -1.0
        can_rise[row], can_fall[row] = (0.0, FAR) if positive else (-FAR, 0.0)
    first = second = 0
    highest = lowest = step = 0.0
    zero, one, least = np.float32(0), np.float32(1), np.float32(1e-12)
    for _ in range(MOST_STEPS_A_ROW * n_rows):
        near_first, near_second = kernel[first], kernel[second]
        for row in range(n_rows):
            residuals[row] -= step * (near_first[row] - near_second[row])
            # Measured from the last highest, so that single precision is enough to choose by.
            above = np.float32(residuals[row] - highest)
            rising[row], falling[row] = above + can_rise[row], -above - can_fall[row]
        first = _largest(rising)
        highest, lowest = residuals[first], residuals[_largest(falling)]
        if highest - lowest < TOLERANCE:
            break
        near_first, top = kernel[first], rising[first]
        for row in range(n_rows):
            gap = max(top + falling[row], zero)
            gains[row] = gap * gap / max(one - near_first[row], least)
        second = _largest(gains)
        rise = max(bounds[first], 0.0) - coefficients[first]
        fall = coefficients[second] - min(bounds[second], 0.0)
        step = min((highest - residuals[second]) / max(2 - 2 * near_first[second], 1e-12), rise, fall)
        coefficients[first] = max(bounds[first], 0.0) if step == rise else coefficients[first] + step
        coefficients[second] = min(bounds[second], 0.0) if step == fall else coefficients[second] - step
        can_rise[first], can_fall[first] = -FAR if step == rise else 0.0, 0.0
        can_rise[second], can_fall[second] = 0.0, FAR if step == fall else 0.0
    return (highest + lowest) / 2


@compiled(inner=True)
def _largest(values: np.ndarray) -> int:
    """The position of the first largest. Floats' bits are compared as whole numbers, eight at a time."""
    bits, best, start = values.view(np.int32), np.int32(-(2**31)), 0
    for begin in range(0, len(bits), BLOCK):
        block, top = bits[begin : begin + BLOCK], best
        for at in range(len(block)):
            top = max(top, np.int32(block[at] ^ (block[at] >> 31 & 0x7FFFFFFF)))
        if top > best:
            best, start = top, begin
    while bits[start] ^ (bits[start] >> 31 & 0x7FFFFFFF) != best:
        start += 1
    return start
