"""A conformance check for plugin authors to call from their own tests."""

import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from specnet.diagnostics import DataError, errors
from specnet.hooks import Block, Dataset, ReportFormat, Writer
from specnet.hooks.loading import KINDS, installed
from specnet.observer import Silent
from specnet.plugins.lookup import find_dataset, load_dataset
from specnet.plugins.writers import write_url
from specnet.spec.data import Data


def check_plugin(package: str, options: Mapping[str, Mapping[str, Any]] | None = None) -> None:
    """Raise a `SpecnetError` unless an installed plugin keeps the hooks' contract.

    Each of its datasets is loaded and read, each of its formats is written for a small run, each
    of its blocks is trained in a small network, and each of its writers is given a few rows.

    Parameters
    ----------
    package : str
        The name under which it is installed.
    options : dict, optional
        Options for its datasets, formats and blocks, by their names. A writer needs a `url`.
    """
    plugins = [plugin for plugin in installed() if _plain(plugin.package) == _plain(package)]
    if not plugins:
        raise errors.NOT_INSTALLED.error(
            f'no installed package {package} has an entry point in the group "specnet"',
            "add [project.entry-points.specnet] to its pyproject.toml, and install it again",
        )
    for plugin in plugins:
        if plugin.warning:
            raise errors.BROKEN_PLUGIN.error(plugin.warning.message, "see docs/plugins.md")
        for addition in plugin.additions:
            if not addition.description.strip():
                message = f"the {KINDS[type(addition)]} {addition.name} has no description"
                raise errors.BROKEN_PLUGIN.error(message, "say in a sentence what it is")
            check = _CHECKS[type(addition)]
            check(addition.name, dict((options or {}).get(addition.name, {})))


def _plain(package: str) -> str:
    return package.lower().replace("_", "-")


def _check_dataset(name: str, options: dict[str, Any]) -> None:
    from specnet.api.inspection import inspect

    found = find_dataset(Data(source=name, options=options), Silent().warn)
    if not inspect(load_dataset(found)).rows:
        raise found.failure("has no rows")


def _check_format(name: str, options: dict[str, Any]) -> None:
    from specnet.api.training import train

    # Two kinds of target, a gap, and names that a careless format would trip over.
    rows = [
        {
            "x <b>": at % 7 or None,
            "종류": "abc"[at % 3],
            "price ($)": at * 1.5,
            "kind": "no" if at % 4 else "yes",
        }
        for at in range(60)
    ]
    spec = {
        "columns": {"price ($)": {"role": "target"}, "kind": {"role": "target"}},
        "model": {"preset": "fast"},
        "train": {"epochs": 2},
        "report": {"formats": []},
    }
    with tempfile.TemporaryDirectory() as folder:
        run = train(spec, rows, output=Path(folder, "run"), observer=Silent())
        written = run.report(name, observer=Silent(), **options)
        if not re.match(r"\w\w+:/", written) and not Path(written).exists():
            message = f"the report format {name} returned {written}, which does not exist"
            raise errors.BROKEN_PLUGIN.error(message, "return the path or URL that it wrote")


def _check_block(name: str, options: dict[str, Any]) -> None:
    from specnet.api.planning import plan
    from specnet.api.training import train

    rows = [{"a": at % 7, "b": at % 5, "y": at % 7 + at % 5 / 2 + at % 3} for at in range(60)]
    layers = [
        {"type": "dense", "units": 8},
        options | {"type": name},
        {"type": "dense", "units": 1},
    ]
    spec = {
        "columns": {"y": {"role": "target"}},
        "model": {"type": "sequential", "layers": layers},
        "train": {"epochs": 2},
        "report": {"formats": []},
    }
    with tempfile.TemporaryDirectory() as folder:
        run = train(spec, rows, output=Path(folder, "run"), observer=Silent())
        # Folds, trials, resuming and `share` each expand the block again.
        if plan(spec, rows).networks != run.manifest.plan.networks:
            message = f"the block {name} gives other layers each time that it is expanded"
            raise errors.BROKEN_PLUGIN.error(message, "use only the options and the width")


def _check_writer(name: str, options: dict[str, Any]) -> None:
    if "url" not in options:
        message = f"the writer {name} has nowhere to write"
        raise errors.UNSUITED_REQUEST.error(message, f'give {{"{name}": {{"url": "{name}://…"}}}}')
    batch = pa.record_batch(
        {"종류": ["a", None], 'price "($)" %s': [1.5, 2.0], "select": [True, False], ":n": [1, 2]}
    )

    def interrupted() -> Iterator[pa.RecordBatch]:
        yield batch
        raise errors.BAD_CELL.error("a row was refused", "")

    # A writer that keeps part of a failed job would then find its place taken.
    with suppress(DataError):
        write_url(interrupted(), options["url"], Silent().warn)
    write_url([batch, batch.slice(0, 0), batch], options["url"], Silent().warn)


_CHECKS = {
    Dataset: _check_dataset,
    ReportFormat: _check_format,
    Block: _check_block,
    Writer: _check_writer,
}
