"""Measurements of quality, honesty and speed. Run each as `python -m benchmarks.NAME`."""

import os

# Every contender gets one thread. This must come before NumPy is imported.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ[variable] = "1"
