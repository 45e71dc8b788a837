"""The wheel of `specnet-predict`, made from the installed files, with no checkout or network."""

import base64
import csv
import hashlib
import io
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

import specnet
from specnet.diagnostics import errors
from specnet.distribution import SMALL, SMALL_EXTRA, small_requirements

_STEM = f"{SMALL.replace('-', '_')}-{specnet.__version__}"
_TAG = "py3-none-any"
WHEEL_NAME = f"{_STEM}-{_TAG}.whl"

_LINUX = {"os_name": "posix", "platform_system": "Linux", "sys_platform": "linux"}
_TABLES = "datasets/files/*"
"""The built-in tables may be a run's training rows."""


def wheel() -> bytes:
    own, info = _own_distribution(), f"{_STEM}.dist-info"
    fields = [
        "Metadata-Version: 2.1",
        f"Name: {SMALL}",
        f"Version: {specnet.__version__}",
        f"Requires-Python: {own.metadata['Requires-Python']}",
        *(f"Requires-Dist: {one}" for one in _requirements()),
    ]
    scripts = (f"{one.name} = {one.value}" for one in own.entry_points)
    files = dict(_sources()) | {
        f"{info}/METADATA": _lines(*fields),
        f"{info}/WHEEL": _lines(
            "Wheel-Version: 1.0", "Generator: specnet", "Root-Is-Purelib: true", f"Tag: {_TAG}"
        ),
        f"{info}/entry_points.txt": _lines("[console_scripts]", *scripts),
    }
    for file in own.files or ():
        if file.name == "LICENSE":
            files[f"{info}/LICENSE"] = file.read_binary()
    files[f"{info}/RECORD"] = _record(files, f"{info}/RECORD")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            # With no date, the same source gives the same bytes, and Docker's cache holds.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def pinned_requirements() -> list[str]:
    """All that the wheel needs, at the versions installed here. pip chooses any that is not."""
    versions: dict[str, str] = {}
    waiting = list(map(Requirement, _requirements()))
    while waiting:
        wanted = waiting.pop()
        name = canonicalize_name(wanted.name)
        if name not in versions and (found := _installed(name)):
            versions[name] = Version(found.version).public
            waiting += _needed_by(found, *wanted.extras)
    return [f"{name}=={version}" for name, version in sorted(versions.items())]


def _requirements() -> list[str]:
    return small_requirements(map(str, _needed_by(_own_distribution(), SMALL_EXTRA)))


def _needed_by(package: metadata.Distribution, *extras: str) -> Iterator[Requirement]:
    """On Linux, with these extras."""
    for one in map(Requirement, package.requires or ()):
        marker, one.marker = one.marker, None
        if not marker or any(marker.evaluate(_LINUX | {"extra": x}) for x in ("", *extras)):
            yield one


def _own_distribution() -> metadata.Distribution:
    if found := _installed("specnet") or _installed(SMALL):
        return found
    raise errors.NOT_INSTALLED.error(
        "specnet is running from its source without being installed, so its requirements are "
        "unknown",
        "in its source folder, run pip install .",
    )


def _installed(name: str) -> metadata.Distribution | None:
    return next(iter(metadata.distributions(name=name)), None)


def _sources() -> Iterator[tuple[str, bytes]]:
    package = Path(specnet.__file__).parent
    for path in sorted(package.rglob("*")):
        name = path.relative_to(package.parent)
        is_stray = any(part.startswith((".", "__pycache__")) for part in name.parts)
        if path.is_file() and not is_stray and not name.match(_TABLES):
            yield name.as_posix(), path.read_bytes()


def _record(files: dict[str, bytes], own_name: str) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
        rows.writerow([name, f"sha256={digest.decode()}", len(content)])
    rows.writerow([own_name, "", ""])
    return text.getvalue().encode()


def _lines(*lines: str) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
