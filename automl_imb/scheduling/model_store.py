"""Fitted models that the driver keeps, so that finishing need not fit them again."""

import io
import tempfile
import weakref
from collections.abc import Iterator, MutableMapping
from typing import IO

# A forest on a large table takes tens of megabytes, and there is one for each split of each promising candidate.
LARGEST_IN_MEMORY = 4 << 20

Key = tuple[str, int]


class ModelStore(MutableMapping[Key, bytes]):
    """Pickled models by candidate and split. Large ones wait in unnamed files, which end with the process."""

    def __init__(self) -> None:
        self._streams: dict[Key, IO[bytes]] = {}
        weakref.finalize(self, _close_all, self._streams)

    def __setitem__(self, key: Key, pickled: bytes) -> None:
        if key in self:
            del self[key]
        self._streams[key] = _spilled(pickled) if len(pickled) > LARGEST_IN_MEMORY else io.BytesIO(pickled)

    def __getitem__(self, key: Key) -> bytes:
        stream = self._streams[key]
        stream.seek(0)
        return stream.read()

    def __delitem__(self, key: Key) -> None:
        self._streams.pop(key).close()

    def __contains__(self, key: object) -> bool:
        return key in self._streams

    def __iter__(self) -> Iterator[Key]:
        return iter(self._streams)

    def __len__(self) -> int:
        return len(self._streams)


def _spilled(pickled: bytes) -> IO[bytes]:
    try:
        stream = tempfile.TemporaryFile()  # noqa: SIM115
        stream.write(pickled)
        stream.flush()
    except OSError:  # A full disk must not cost the model.
        return io.BytesIO(pickled)
    return stream


def _close_all(streams: dict[Key, IO[bytes]]) -> None:
    for stream in streams.values():
        stream.close()
