"""The RBF kernel of a training set, compiled. NumPy's exponential alone takes longer than all the rest of it."""

import numpy as np

from automl_imb_plugins.classifiers.compiling import compiled


@compiled(fastmath={"contract"})
def decay(distances: np.ndarray, gamma: float, out: np.ndarray) -> None:
    """exp(-gamma times each distance) in single precision, as a whole power of two times a series for the rest."""
    single, bits = np.float32, out.view(np.int32)
    rate = single(-gamma / np.log(2.0))
    for at in range(len(out)):
        power = max(rate * distances[at], single(-80))  # Smaller numbers are slow.
        whole = np.int32(power - single(0.5))
        rest = (power - single(whole)) * single(np.log(2.0))
        series = single(1 / 24) + rest * (single(1 / 120) + rest * single(1 / 720))
        series = single(1) + rest * (single(1) + rest * (single(1 / 2) + rest * (single(1 / 6) + rest * series)))
        bits[at] = single(series).view(np.int32) + (whole << 23)
