"""Runs an ONNX file in a process of its own.

ONNX Runtime sends telemetry unless a variable is set before it is imported. Apart, it is silenced without changing
anything for the user's code, and a file that it cannot take ends only that process.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Mapping

import numpy as np

from automl_imb.errors import ModelFileError

OFFLINE = {"ORT_DISABLE_TELEMETRY": "1"}
PROGRAM = """
import pickle, sys, onnxruntime
graph, inputs = pickle.load(sys.stdin.buffer)
session = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"])
pickle.dump(session.run(None, inputs), sys.stdout.buffer)
"""


def run_graph(graph: bytes, inputs: Mapping[str, np.ndarray]) -> list[np.ndarray]:
    variables = {**os.environ, **OFFLINE, "PYTHONPATH": os.pathsep.join(map(str, filter(None, sys.path)))}
    job = pickle.dumps((graph, dict(inputs)))
    ended = subprocess.run([sys.executable, "-P", "-c", PROGRAM], input=job, capture_output=True, env=variables)
    if ended.returncode:
        cause = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"status {ended.returncode}"
        raise ModelFileError(f"ONNX Runtime cannot run the exported model, so it was not written: {cause}")
    return pickle.loads(ended.stdout)
