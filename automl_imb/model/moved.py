"""Classes that stored models name by a path which has since changed."""

import io
import zipfile

SCHEMA = "schema.json"
MOVED = {
    "automl_imb.data.encoder": "automl_imb.encoding.encoder",
    "automl_imb.data.views": "automl_imb.encoding.views",
}


def with_current_paths(objects: bytes) -> bytes:
    """The content of a skops file, naming each moved module where it is now."""
    with zipfile.ZipFile(io.BytesIO(objects)) as old:
        stored = schema = old.read(SCHEMA)
        for earlier, current in MOVED.items():
            schema = schema.replace(_naming(earlier), _naming(current))
        if schema == stored:
            return objects
        rewritten = io.BytesIO()
        with zipfile.ZipFile(rewritten, "w") as new:
            for name in old.namelist():
                new.writestr(name, schema if name == SCHEMA else old.read(name))
    return rewritten.getvalue()


def _naming(module: str) -> bytes:
    return f'"__module__": "{module}"'.encode()
