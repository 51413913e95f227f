"""The largest input that is accepted."""

from automl_imb.errors import InputError

LIMITS = {
    "rows": 50_000_000,
    "columns": 25_000,
    "cells": 1_000_000_000,
    "classes": 100,
    "bytes in one row of text": 4 << 20,
    "bytes once unpacked": 16_000_000_000,
    "bytes of sheets once unpacked": 2_000_000_000,
}


def check_limit(what: str, amount: float, subject: str = "The table") -> None:
    if amount > LIMITS[what]:
        raise InputError(f"{subject} has {amount:,.0f} {what}; the limit is {LIMITS[what]:,}. Pass a part of it.")


def check_shape(rows: float, columns: int, subject: str = "The table") -> None:
    for what, amount in (("columns", columns), ("rows", rows), ("cells", rows * columns)):
        check_limit(what, amount, subject)
