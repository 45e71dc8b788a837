"""Hatchling, with a setting that builds `specnet-predict` from the repository's root.

pre-commit always runs `pip install .` there, and a hook can only add arguments to that command.
"""

from contextlib import chdir
from pathlib import Path

from hatchling import build

build_editable = build.build_editable
build_sdist = build.build_sdist
get_requires_for_build_editable = build.get_requires_for_build_editable

_HERE = Path(__file__).resolve().parent


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    name = (config_settings or {}).get("distribution")
    output = str(Path(wheel_directory).resolve())
    with chdir(_HERE / name if name else _HERE.parent):
        return build.build_wheel(output, config_settings, metadata_directory)
