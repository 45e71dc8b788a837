"""The files that a script reads, and the pandas calls that might read them as specnet does."""

import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from specnet.columns.table import Table
from specnet.io.locating import is_pipe, local_paths
from specnet.scripts.code import call, cells, literal
from specnet.scripts.support import refusal
from specnet.spec.data import WHITESPACE, Data, File, Reading
from specnet.spec.loading import LoadedSpec
from specnet.spec.secrets import is_env

_TYPED = {
    **dict.fromkeys((".parquet", ".parq", ".pq"), "pd.read_parquet"),
    **dict.fromkeys((".feather", ".arrow"), "pd.read_feather"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "pd.read_json"),
    ".dta": "pd.read_stata",
}
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


@dataclass(frozen=True)
class SourceFile:
    path: Path
    code: str
    """How the script finds it."""
    constants: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def seen_from(cls, folder: Path, path: Path, constants: dict[str, Any]) -> SourceFile:
        """The path is relative, so that the script and its table can move together."""
        place = path.parent.resolve() / path.name
        if place.drive == folder.resolve().drive:
            place = Path(os.path.relpath(place, folder.resolve()))
        return cls(path, f"HERE / {literal(place.as_posix())}", constants)

    @property
    def package(self) -> str | None:
        """What pandas needs to read it."""
        suffix = self.path.suffix.lower()
        if suffix in _WORKBOOKS:
            return "python-calamine"
        return "pyarrow" if _TYPED.get(suffix, "").endswith(("parquet", "feather")) else None


def files_of(loaded: LoadedSpec, given: Any, folder: Path) -> list[SourceFile]:
    """Those at a given path, or else in `[data]`. A path in the environment stays there."""
    data = loaded.spec.data if given is None else Data(path=os.fspath(given))
    tree: dict[str, Any] = loaded.tree["data"] if given is None else {"path": data.path}
    entries, found = data.files or [File(path=data.path or "")], []
    for entry, written in zip(entries, tree.get("files") or [tree], strict=True):
        if is_pipe(Path(entry.path)):
            raise refusal("a table from a pipe", "save it as a file", ("data",))
        if is_env(written["path"]):
            code = f"os.environ[{literal(written['path']['env'])}]"
            found.append(SourceFile(Path(entry.path), code, entry.add))
        else:
            found += (SourceFile.seen_from(folder, x, entry.add) for x in local_paths(entry.path))
    return found


def readings(
    files: Sequence[SourceFile], reading: Reading, table: Table, names: list[str], texts: list[str]
) -> Iterator[tuple[str, ...]]:
    """Ways to define `table`, plainest first.

    `names` are those of the files' columns, and `texts` those among them that hold levels.
    """
    reading = reading.reading(
        **{key: value for key, value in table.detected.items() if key in Reading.model_fields}
    )
    own = [name for name in names if not any(name in file.constants for file in files)]
    headers: list[dict[str, Any]] = [
        {},
        {"names": own, "header": 0},
        {"names": own, "header": None},
    ]
    # By default pandas takes a level such as "None" for a gap, and "007" for 7.
    verbatim = {"dtype": dict.fromkeys(texts, "str"), "keep_default_na": False, "na_values": [""]}
    ways = itertools.product([{}, verbatim], headers)
    yield from dict.fromkeys(tuple(_lines(files, reading, x | y)) for x, y in ways)


def _lines(files: Sequence[SourceFile], reading: Reading, options: dict[str, Any]) -> Iterator[str]:
    parts = [f"part_{at}" for at, _ in enumerate(files, 1)] if files[1:] else ["table"]
    for part, file in zip(parts, files, strict=True):
        yield f"{part} = {_read(file, reading, options)}"
        yield from (f"{cells(name, part)} = {literal(x)}" for name, x in file.constants.items())
    if files[1:]:
        yield f"table = pd.concat([{', '.join(parts)}], ignore_index=True)"


def _read(file: SourceFile, reading: Reading, more: dict[str, Any]) -> str:
    suffix = file.path.suffix.lower()
    options: dict[str, Any] = {"skiprows": reading.skip_rows or None}
    options["decimal"] = "," if reading.decimal == "," else None
    if suffix in _TYPED:
        reader, more = _TYPED[suffix], {}
        options = {"lines": suffix in (".jsonl", ".ndjson") or None}
    elif suffix in _WORKBOOKS:
        reader = "pd.read_excel"
        options |= {"sheet_name": reading.sheet, "engine": "calamine"}
    else:
        reader = "pd.read_csv"
        separator = r"\s+" if reading.separator == WHITESPACE else reading.separator
        options |= {"sep": separator, "encoding": reading.text_encoding}
    given = {name: value for name, value in options.items() if value is not None} | more
    return call(reader, file.code, **{name: literal(value) for name, value in given.items()})
