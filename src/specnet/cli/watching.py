"""`train --watch`: training again whenever the spec, or the data that it names, is saved."""

import os
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import suppress
from pathlib import Path

from specnet.api.training import train
from specnet.cli.terminal import Terminal, say, say_prose, show_diagnostics, show_scores
from specnet.diagnostics import SpecnetError
from specnet.diagnostics.wording import figure
from specnet.extras import require_extra
from specnet.io.locating import local_paths
from specnet.records.outcome import Metrics
from specnet.runs.folders import new_folder
from specnet.spec.loading import Overrides, is_url, load_spec

_QUIET_MILLISECONDS = 25
_RECHECK_MILLISECONDS = 500


def train_on_saves(
    spec: Path, overrides: tuple[str, ...], parent: Path | None, background: Executor | None
) -> None:
    observer = _Movement()
    for _ in saves(spec, overrides):
        try:
            with observer:
                run = train(
                    spec,
                    output=parent and new_folder(parent),
                    set=overrides,
                    observer=observer,
                    background=background,
                )
            for verdict in run.findings.verdicts:
                say_prose(verdict.comparison)
            say(f"Report: {next(iter(run.reports.values()), run.path)}")
        except SpecnetError as error:
            show_diagnostics(error.diagnostics)
        observer.notice(f"watching {spec} and its data; Ctrl-C stops")


class _Movement(Terminal):
    """Shows each training's scores as soon as they are known, with how far they moved."""

    def __init__(self) -> None:
        super().__init__()
        self._before: dict[tuple[str, str, str], float] = {}

    def scored(self, metrics: Metrics) -> None:
        self.clear()
        show_scores(
            {
                part: {
                    target: {
                        name: self._moved((part, target, name), x) for name, x in scores.items()
                    }
                    for target, scores in by_target.items()
                }
                for part, by_target in metrics.items()
            }
        )

    def _moved(self, key: tuple[str, str, str], now: float | None) -> str:
        before = self._before.pop(key, None)
        if now is None:
            return figure(now)
        self._before[key] = now
        return figure(now) + ("" if before is None else f" ({now - before:+.2g})")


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
    return {*map(str, loaded.files), *(path for path in loaded.spec.data.paths if not is_url(path))}


def _stamps(known: set[str]) -> dict[Path, tuple[int, int]]:
    stamps = {}
    for path in (found for pattern in known for found in local_paths(pattern)):
        with suppress(OSError, ValueError):
            status = os.stat(path)
            stamps[path] = status.st_mtime_ns, status.st_size
    return stamps
