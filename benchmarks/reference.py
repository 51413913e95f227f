"""ASWBoost's largest difference from the output of its authors' code.

python -m benchmarks.reference DATA_FOLDER REFERENCE.json
"""

import json
import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import balanced_accuracy_score

from automl_imb_plugins import ASWBoostClassifier
from benchmarks.data import data_sets

if __name__ == "__main__":
    reference = json.loads(Path(sys.argv[2]).read_text())
    for name, X, y in data_sets(Path(sys.argv[1]), ",".join(reference)):
        for theta, expected in reference[name].items():
            model = ASWBoostClassifier(float(theta)).fit(X, y)
            found = {
                "first_alphas": np.append(model.estimator_weights_, np.zeros(5))[:5],
                "first_scores": model.decision_function(X[:5]),
                "training_balanced_accuracy": balanced_accuracy_score(y, model.predict(X)),
            }
            print(
                f"{name}, theta {theta}: {max(np.abs(found[key] - np.array(expected[key])).max() for key in found):.1e}"
            )
