"""Renames the classes that a stored model names by a path which has since changed."""

import io
import re
import zipfile
from collections.abc import Iterable, Mapping

from automl_imb.contract import Spec

SCHEMA = "schema.json"
MOVED_IN_CORE = {
    "automl_imb.data.encoder.Encoder": "automl_imb.encoding.encoder.Encoder",
    "automl_imb.data.views.View": "automl_imb.encoding.views.View",
}
# The first two keys of a node in skops's schema.
CLASS_OF_NODE = re.compile(rb'"__class__":\s*"(?P<name>\w+)",\s*"__module__":\s*"(?P<module>[\w.]+)"')


def moved_classes(specs: Iterable[Spec]) -> dict[str, str]:
    """The current dotted name for each former one, of the core and of these specs."""
    return {former: current for spec in specs for former, current in spec.moved.items()} | MOVED_IN_CORE


def with_current_paths(objects: bytes, moved: Mapping[str, str]) -> bytes:
    """The content of a skops file, naming each moved class as it is called now."""

    def renamed(node: re.Match[bytes]) -> bytes:
        current = moved.get(f"{node['module'].decode()}.{node['name'].decode()}")
        if current is None:
            return node[0]
        module, _, name = current.rpartition(".")
        return f'"__class__": "{name}", "__module__": "{module}"'.encode()

    with zipfile.ZipFile(io.BytesIO(objects)) as old:
        stored = old.read(SCHEMA)
        schema = CLASS_OF_NODE.sub(renamed, stored)
        if schema == stored:
            return objects
        rewritten = io.BytesIO()
        with zipfile.ZipFile(rewritten, "w") as new:
            for name in old.namelist():
                new.writestr(name, schema if name == SCHEMA else old.read(name))
    return rewritten.getvalue()
