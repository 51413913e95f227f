"""Card fraud from its raw columns, with each customer's and terminal's history and labels that come a week late.

    taskset -c 0 python -m benchmarks.history DATA_FOLDER [--budget 60]

It trains on the first 40 days of handbook_card_fraud.csv.gz, skips 7, and scores the rest with those before as history.
"""

import argparse
import time
from pathlib import Path

import pandas as pd
from sklearn.metrics import average_precision_score

from automl_imb import AutoImbClassifier

TIME = "TX_DATETIME"
TRAINING_DAYS = 40
DELAY_DAYS = 7


def main(folder, budget):
    X = pd.read_csv(folder / "handbook_card_fraud.csv.gz", parse_dates=[TIME])
    labels = X.pop("target")
    y = labels == labels.value_counts().idxmin()
    day = (X[TIME] - X[TIME].min().normalize()).dt.days
    train, test = day < TRAINING_DAYS, day >= TRAINING_DAYS + DELAY_DAYS
    entities = ["CUSTOMER_ID", "TERMINAL_ID"]
    model = AutoImbClassifier(
        "average_precision", entities=entities, label_delay=f"{DELAY_DAYS}d", time_budget=budget, n_jobs=1
    )
    start = time.perf_counter()
    model.fit(X[train], y[train], time=TIME)
    fitted = time.perf_counter()
    chance = model.predict_proba(X[test], history=(X[~train], y[~train]))[:, 1]
    print(f"Fitted in {fitted - start:.1f} s; scored {test.sum():,} rows in {time.perf_counter() - fitted:.1f} s")
    print(f"Average precision on the last {day[test].nunique()} days: {average_precision_score(y[test], chance):.3f}")
    print("Estimate: {:.3f} ({:.3f} to {:.3f})".format(*model.estimate_.loc["average_precision"]))
    return model


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--budget", type=int, default=60)
    arguments = parser.parse_args()
    main(arguments.data, arguments.budget)
