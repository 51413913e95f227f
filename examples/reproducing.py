"""What the scripts that reproduce the papers share."""

import argparse
from dataclasses import replace
from pathlib import Path

import pandas as pd

from automl_imb import ClassifierSpec, read_table


def options(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="holds NAME.csv or NAME.csv.gz, at any depth, with the label last")
    parser.add_argument("--out", type=Path, default=Path("automl-runs", "papers"))
    parser.add_argument("--small", action="store_true", help="a quick run on whatever data the folder has")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    return args


def load(args, names):
    """The named data sets as (X, y). A small run takes 150 rows of each of the first two files instead."""
    files = {path.name.split(".")[0]: path for path in sorted(args.folder.rglob("*.csv*"))}
    tables = {}
    for name in list(files)[:2] if args.small else names or files:
        if name not in files:
            print(f"{name} is not in {args.folder}, and is left out.")
            continue
        frame = read_table(files[name])
        if args.small:
            frame = frame.sample(frac=1, random_state=0).groupby(frame.columns[-1]).head(100).head(150)
        tables[name] = frame.iloc[:, :-1], frame.iloc[:, -1]
    return tables


def numeric(X):
    """Text cells as numbers, for the plain estimators."""
    numbers = X.replace("", None).apply(pd.to_numeric, errors="coerce")
    words = [name for name in X if numbers[name].isna().all()]
    numbers = numbers.drop(columns=words)
    return pd.concat([numbers.fillna(numbers.median()), *(pd.get_dummies(X[name], name) for name in words)], axis=1)


def fixed(name, build):
    """A method with nothing to tune, on standardised features and all the rows."""
    return ClassifierSpec(name, build, view="encoded", seconds=lambda params, data: 0.0)


def show(comparison, *metrics):
    for metric in metrics:
        print(f"\n{metric}\n{replace(comparison, metric=metric).means.round(3).to_string()}")
