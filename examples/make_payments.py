"""Writes payments.csv: simulated card payments, in which fraud shows only in made features and in history.

A hacked terminal takes nothing but fraud for four weeks. A stolen card pays several times its usual amounts for a week.
A thief in an account pays out nearly all its balance. And a memo that speaks of a prize or of need is often a scam.
"""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS, DAYS, CARDS, TERMINALS = 8000, 120, 200, 80
GOODS = ["groceries", "fuel", "books", "lunch", "tickets", "shoes", "rent", "repairs", "flowers", "gift card"]
PLAIN = ["paid at the till", "weekly order", "for the office", "ordered online", "not urgent at all", "with a coupon"]
TOWNS = ["Ashby", "Brook", "Colton", "Dale", "Elm", "Fenwick", "Grove", "Heath", "Irby", "Kirk", "Lea", "Marsh"]
SCAMS = ["urgent at once", "to claim the prize", "for a friend in need"]


def payments(seed=0):
    rng = np.random.default_rng(seed)
    day = np.sort(rng.uniform(0, DAYS, ROWS))
    card, terminal = rng.integers(CARDS, size=ROWS), rng.integers(TERMINALS, size=ROWS)

    def during(values, share, days):
        """Marks the rows of a share of the values, for so many days from a random one."""
        first = np.where(rng.random(values.max() + 1) < share, rng.uniform(0, DAYS, values.max() + 1), np.inf)
        return (day >= first[values]) & (day < first[values] + days)

    is_hacked, is_stolen = during(terminal, 0.12, 28), during(card, 0.3, 7)
    sounds_like_scam = rng.random(ROWS) < 0.02
    amount = rng.lognormal(3.3, 0.9, CARDS)[card] * rng.lognormal(0, 0.3, ROWS) * np.where(is_stolen, 5, 1)
    is_drained = rng.random(ROWS) < 0.02
    balance = amount * np.where(is_drained, rng.uniform(1, 1.03, ROWS), 1.05 + rng.lognormal(0, 1.2, ROWS))
    endings = np.where(sounds_like_scam, rng.choice(SCAMS, ROWS), rng.choice(PLAIN, ROWS))
    is_fraud = is_hacked | is_stolen | is_drained | (sounds_like_scam & (rng.random(ROWS) < 0.7))
    return pd.DataFrame(
        {
            "at": (pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")).round("s"),
            "card": [f"C{each:03}" for each in card],
            "terminal": [f"T{each:02}" for each in terminal],
            "amount": amount.round(2),
            "balance": balance.round(2),
            "memo": [
                " ".join(words) for words in zip(rng.choice(GOODS, ROWS), endings, rng.choice(TOWNS, ROWS), strict=True)
            ],
            "target": np.where(is_fraud, "fraud", "ok"),
        }
    )


if __name__ == "__main__":
    payments().to_csv(Path(__file__).parent / "payments.csv", index=False)
