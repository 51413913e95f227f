"""The benchmarks' stopwatch."""

import time


def timed(work, at_least=1.0):
    """The least time of as many calls as fit in a second, and the result."""
    times = []
    while sum(times) < at_least:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result
