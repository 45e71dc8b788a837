"""Writing the folder, whole or not at all."""

import platform
import re
import shutil
import tempfile
from pathlib import Path

import jinja2

from specnet.diagnostics import errors
from specnet.docker.bare_run import copy_bare
from specnet.docker.wheel import WHEEL_NAME, pinned_requirements, wheel
from specnet.files import writing
from specnet.runs.manifest import Manifest

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("specnet.docker"),
    undefined=jinja2.StrictUndefined,
    keep_trailing_newline=True,
)


def write_folder(run: Path, manifest: Manifest, folder: Path) -> None:
    with writing(folder):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            message = f"{folder} already exists, and is not an empty folder"
            raise errors.CANNOT_WRITE.error(message, "name a new folder, or remove this one")
        is_new = not folder.exists()
        # An empty folder is filled and not replaced, since it may be a mount or the working one.
        with tempfile.TemporaryDirectory(".partial", ".", folder.parent if is_new else folder) as t:
            draft = Path(t, "draft")
            draft.mkdir()
            _fill(draft, run, manifest)
            if is_new:
                draft.rename(folder)
                return
            for path in sorted(draft.iterdir()):
                shutil.move(path, folder)


def _fill(folder: Path, run: Path, manifest: Manifest) -> None:
    copy_bare(run, manifest, folder / "run")
    (folder / WHEEL_NAME).write_bytes(wheel())
    values = {
        "image": "-".join(re.findall("[a-z0-9]+", manifest.plan.name.lower())) or "model",
        "pins": pinned_requirements(),
        "python": platform.python_version(),
        "wheel": WHEEL_NAME,
    }
    for name in _TEMPLATES.list_templates():
        text = _TEMPLATES.get_template(name).render(values)
        (folder / name.removesuffix(".jinja")).write_bytes(text.encode())
