"""A fitted model as one ONNX file, from raw columns to probabilities and a label."""
