"""Sizes that both the makers and their specs need."""

# Candidates are screened on the rare rows and so many times as many others, within these limits.
SCREENED_A_RARE_ROW = 5
FEWEST_SCREENED = 1500
MOST_SCREENED = 8000
# A code's values each come in at least so many rows, on average.
ROWS_A_CODE = 8
# The most columns that are paired.
MOST_OPERANDS = 64
MOST_CATEGORIES = 24
# All formulas are first scored on as many rows as make up this many cells.
FIRST_PASS_CELLS = 10_000_000
# The best so many are then scored on the whole sample.
SHORTLIST = 400
# So many numbers are compared with their usual values for so many categories, each with at least so many values.
MOST_COMPARED = 4
MOST_GROUPINGS = 4
FEWEST_VALUES = 17
# With many classes, features are made for the rarest few.
MOST_TARGETS = 4
MOST_TEXT_TARGETS = 12
# Character n-grams take ten times the work of words, so by default only texts up to this mean length get them.
SHORT_TEXT = 60


def screened_rows(n_rows: int, n_rare: int) -> int:
    return min(max((1 + SCREENED_A_RARE_ROW) * n_rare, FEWEST_SCREENED), MOST_SCREENED, n_rows)


def first_pass_rows(n_formulas: int) -> int:
    return max(FIRST_PASS_CELLS // max(n_formulas, 1), FEWEST_SCREENED)


def n_targets(n_classes: int, most: int) -> int:
    return 1 if n_classes == 2 else min(n_classes, most)


def may_be_code(n_values: int, n_rows: int) -> bool:
    return 1 < n_values <= n_rows / ROWS_A_CODE


def wants_characters(setting: bool | str, mean_length: float) -> bool:
    return bool(mean_length <= SHORT_TEXT if setting == "auto" else setting)
