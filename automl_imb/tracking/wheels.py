"""Makes a wheel of an installed package from its files, with no build and no network."""

import base64
import csv
import hashlib
import io
import json
import pkgutil
import re
import zipfile
from collections.abc import Iterator
from importlib.metadata import Distribution
from importlib.util import find_spec
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import Version

PURE_WHEEL = "Wheel-Version: 1.0\nGenerator: automl-imb\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
DIGEST_LENGTH = 12
PROJECT_FILES = ("pyproject.toml", "setup.py")


def write_wheel(package: Distribution, folder: Path) -> Path:
    """Return the wheel's path. Its name changes with its content, since MLflow reuses environments by those names."""
    name = canonicalize_name(package.name).replace("-", "_")
    stem = f"{name}-{Version(package.version)}"
    contents = {inner: path.read_bytes() for inner, path in sorted(_recorded_files(package) or _sources(package, name))}
    wheel = package.read_text("WHEEL") or PURE_WHEEL
    metadata = package.read_text("METADATA") or package.read_text("PKG-INFO") or ""
    descriptions = {
        # A dependency at a path or URL is logged as a wheel too, so its name is enough.
        "METADATA": re.sub(r"(?m)^(Requires-Dist: [^@;\n]+?) *@ *\S+", r"\1", metadata),
        "WHEEL": wheel,
        "entry_points.txt": package.read_text("entry_points.txt") or "",
    }
    contents |= {f"{stem}.dist-info/{inner}": text.encode() for inner, text in descriptions.items()}
    record = _record(contents, f"{stem}.dist-info/RECORD")
    contents[f"{stem}.dist-info/RECORD"] = record
    build = f"0{hashlib.sha256(record).hexdigest()[:DIGEST_LENGTH]}"  # A build tag starts with a digit.
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / f"{stem}-{build}-{_tags(wheel)}.whl"
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for inner, content in contents.items():
            archive.writestr(inner, content)
    return file


def _recorded_files(package: Distribution) -> list[tuple[str, Path]]:
    """The files that were installed, by their names in a wheel. An editable install has none of its code among them."""
    origin = json.loads(package.read_text("direct_url.json") or "{}")
    if origin.get("dir_info", {}).get("editable") or not package.read_text("RECORD"):
        return []
    inside = (each for each in package.files or () if not each.parts[0].endswith((".dist-info", "..")))
    return [(each.as_posix(), Path(each.locate())) for each in inside if _is_shipped(each.parts)]


def _sources(package: Distribution, name: str) -> Iterator[tuple[str, Path]]:
    """The files of the package's top-level modules, wherever they are imported from."""
    modules = {entry.module.partition(".")[0] for entry in package.entry_points}
    modules |= {name, *(package.read_text("top_level.txt") or "").split()}
    modules |= {module.name for module in pkgutil.iter_modules(_source_folders(package))}
    for spec in filter(None, map(find_spec, modules)):
        if spec.submodule_search_locations is None and spec.origin:
            yield Path(spec.origin).name, Path(spec.origin)
        for root in map(Path, spec.submodule_search_locations or ()):
            for file in root.rglob("*"):
                if file.is_file() and _is_shipped(parts := file.relative_to(root).parts):
                    yield "/".join([spec.name, *parts]), file


def _source_folders(package: Distribution) -> list[str]:
    """The folders, such as src, that an editable install puts on the path. A project's root holds more than code."""
    lines = (line for each in package.files or () if each.suffix == ".pth" for line in each.read_text().splitlines())
    folders = (Path(line) for line in lines if Path(line).is_absolute())
    return [str(each) for each in folders if not any((each / marker).exists() for marker in PROJECT_FILES)]


def _is_shipped(parts: tuple[str, ...]) -> bool:
    return not any(part == "__pycache__" or part.startswith(".") for part in parts)


def _record(contents: dict[str, bytes], own_name: str) -> bytes:
    lines = io.StringIO()
    writer = csv.writer(lines, lineterminator="\n")
    for inner, content in contents.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        writer.writerow([inner, f"sha256={digest}", len(content)])
    writer.writerow([own_name, "", ""])
    return lines.getvalue().encode()


def _tags(wheel: str) -> str:
    """The tags of a WHEEL file as a file name holds them, such as py2.py3-none-any."""
    tags = [tag.split("-") for tag in re.findall(r"(?m)^Tag: (\S+)", wheel)]
    return "-".join(".".join(sorted(set(part))) for part in zip(*tags, strict=True))
