"""Chooses the century of a year that is written with two digits."""

import numpy as np

CENTURY = 100
# The middle of a column of such years is taken to lie in the hundred years from this one.
EARLIEST_MIDDLE = 1950
# Before a column has a century of its own, and in model formats 1 to 3: as POSIX and dateutil have it.
LAST_YEAR_IN_DIGITS = 2068
LAST_YEAR_BESIDE_A_NAME = 2076


def full_year(two_digits: int, last_year: int) -> int:
    """The latest year up to ``last_year`` that ends in these digits."""
    return last_year - (last_year - two_digits) % CENTURY


def last_year_for(full_years: np.ndarray, two_digit_years: np.ndarray) -> int | None:
    """The end of the hundred years that have a column's training years in their middle."""
    if len(full_years) > len(two_digit_years):
        return int(np.median(full_years)) + CENTURY // 2
    if not len(two_digit_years):
        return None
    # The years run on from the widest gap among them, as from 40 through 99 and 00 to 05.
    seen = np.unique(two_digit_years).astype(int)
    gaps = np.diff(seen, append=seen[0] + CENTURY)
    middle = seen[gaps.argmax()] - (CENTURY - gaps.max()) // 2
    return full_year(int(middle), EARLIEST_MIDDLE + CENTURY - 1) + CENTURY // 2 - 1
