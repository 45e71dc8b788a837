"""Opening the run that `train --from` starts from."""

import re
from pathlib import Path

from specnet.compiler.prepare.earlier import EarlierRun
from specnet.diagnostics import errors
from specnet.diagnostics.wording import joined, quoted
from specnet.runs import folders, layout
from specnet.runs.manifest import read_manifest, verified
from specnet.runs.seen import SeenRows
from specnet.runs.start import Start, changed_settings
from specnet.spec.loading import LoadedSpec
from specnet.spec.model import Auto
from specnet.spec.tree import settings

_FREE_TO_CHANGE = (
    r"name|seed|(data|split|report|lint|tune)\..*|train\.(epochs|batch_size|device|memory)"
    r"|columns\..*\.(type|keep|missing_values|format)(\..*)?"
)
"""They choose rows, or say how cells are read, and leave the encodings and the networks alone."""


def open_origin(path: Path, loaded: LoadedSpec) -> tuple[LoadedSpec, EarlierRun]:
    """A spec with no split method takes the run's groups or times, which few rows might hide."""
    folder = folders.find_run(path)
    manifest, seen = read_manifest(folder), SeenRows.read(folder)
    free = _FREE_TO_CHANGE + ("" if isinstance(loaded.spec.model, Auto) else r"|train\.optimizer.*")
    then, now = Start.read(folder).settings, settings(loaded.shareable_tree)
    if changes := [
        change for key, change in changed_settings(then, now).items() if not re.fullmatch(free, key)
    ]:
        raise errors.CANNOT_RESUME.error(
            f"cannot start from {folder}: {joined(changes)}",
            "undo the change, or train without --from",
        )
    if seen.by and seen.latest is None and not seen.groups.size:
        raise errors.CANNOT_RESUME.error(
            f"cannot start from {folder}: it streamed, and has not kept its groups",
            f'train that run again, with method = "group" and by = {quoted(seen.by)} under [split]',
        )
    if seen.by and not loaded.spec.split.method:
        groups = {"split.method": "group", "split.group_duplicates": True}
        method = groups if seen.latest is None else {"split.method": "time"}
        loaded = loaded.with_values({**method, "split.by": seen.by})
    model = verified(folder, manifest, layout.KERAS_MODEL)
    return loaded, EarlierRun(folder.name, manifest.plan, seen, model)
