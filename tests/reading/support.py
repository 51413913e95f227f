"""Shared by the tests of reading."""

from pathlib import Path


def written(content, name="data.csv"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def cells(frame):
    """The rows as lists, with None for whatever is missing."""
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
