"""Takes the small distribution's metadata from specnet's, so that each is written once."""

import runpy
import tomllib
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class FromSpecnet(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        root = Path(self.root).parents[1]
        full = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))["project"]
        small = runpy.run_path(str(root / "src/specnet/distribution.py"))
        extra = full["optional-dependencies"][small["SMALL_EXTRA"]]
        metadata["dependencies"] = small["small_requirements"]([*full["dependencies"], *extra])
        for key in ("classifiers", "license", "requires-python", "scripts"):
            metadata[key] = full[key]
