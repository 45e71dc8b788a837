"""Waiting for a spec, or the data that it names, to be saved."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from specnet.diagnostics import SpecnetError
from specnet.extras import require_extra
from specnet.io.locating import local_paths
from specnet.spec.loading import Overrides, is_url, load_spec

_QUIET_MILLISECONDS = 25
_RECHECK_MILLISECONDS = 500


def saves(spec: Path, overrides: Overrides) -> Iterator[None]:
    """Yields at once, and again whenever one of the files has changed."""
    require_extra("watchfiles", "watch", "--watch")
    import watchfiles

    known = {str(spec)}
    while True:
        with suppress(SpecnetError):  # While the spec is broken, its last good files are watched.
            known = _files(spec, overrides)
        before = _stamps(known)
        yield
        # Editors save by renaming, so folders are watched, and the stamps say what changed.
        parents = {path.resolve().parent for path in [*before, *map(Path, known)]}
        folders = {folder for folder in parents if folder.is_dir()}
        events = watchfiles.watch(
            *folders or [Path()],
            recursive=False,
            step=_QUIET_MILLISECONDS,
            rust_timeout=_RECHECK_MILLISECONDS,
            yield_on_timeout=True,
            watch_filter=None,
        )
        while _stamps(known) == before:
            next(events)
        events.close()


def _files(spec: Path, overrides: Overrides) -> set[str]:
    """Paths, and globs that new files may come to match."""
    loaded = load_spec(spec, overrides)
    data = loaded.spec.data
    named = [
        path
        for path in (data.path, *(file.path for file in data.files or []))
        if path and not is_url(path)
    ]
    return {*map(str, loaded.files), *named}


def _stamps(known: set[str]) -> dict[Path, tuple[int, int]]:
    stamps = {}
    for path in (found for pattern in known for found in local_paths(pattern)):
        with suppress(OSError, ValueError):
            status = os.stat(path)
            stamps[path] = status.st_mtime_ns, status.st_size
    return stamps
