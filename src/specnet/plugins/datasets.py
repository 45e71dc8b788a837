"""Calling a dataset, which may give its rows whole or in batches."""

import itertools
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from specnet.hooks import Dataset
from specnet.hooks.finding import Found
from specnet.io.cells import Cells
from specnet.io.formats.columnar import frame_batches, typed_cells
from specnet.io.spool import Spool

if TYPE_CHECKING:
    import pandas as pd


@contextmanager
def open_dataset(found: Found[Dataset], *, counted: bool = False) -> Iterator[Cells]:
    """Its batches are never all in memory. If `counted`, they wait on disk until the last is in."""
    with closing(_pieces(found)) as pieces:
        first = next(pieces)
        rows, later = len(first), _batches(pieces)
        if counted:
            spool = Spool(later)
            rows, later = rows + spool.rows, iter(spool)
        batches = itertools.chain(_batches([first]), later)
        yield typed_cells(found.addition.name, _names(first), batches, rows)


def whole_dataset(found: Found[Dataset]) -> pd.DataFrame:
    import pandas as pd

    def as_frame(batch: pa.RecordBatch) -> pd.DataFrame:
        # NumPy's types would make floats of integers beside a gap, and `to_pandas` gives columns
        # of one name one type.
        columns = [pd.arrays.ArrowExtensionArray(column) for column in batch.columns]
        return pd.DataFrame(dict(enumerate(columns))).set_axis(batch.schema.names, axis=1)

    frames = [piece if _is_frame(piece) else as_frame(piece) for piece in _pieces(found)]
    whole: pd.DataFrame = pd.concat(frames, ignore_index=True) if frames[1:] else frames[0]
    return whole


def _batches(pieces: Iterable[Any]) -> Iterator[list[pa.Array]]:
    for piece in pieces:
        yield from frame_batches(piece) if _is_frame(piece) else [piece.columns]


def _pieces(found: Found[Dataset]) -> Generator[Any]:
    """At least one DataFrame or RecordBatch, all with the same columns."""
    names = None
    with closing(_loaded(found)) as pieces:
        for piece in pieces:
            if not (_is_frame(piece) or isinstance(piece, pa.RecordBatch)):
                raise found.failure(
                    f"returned a {type(piece).__name__}, not a pandas DataFrame or batches of rows"
                )
            if names not in (None, _names(piece)):
                raise found.failure("gave batches with different columns")
            names = _names(piece)
            yield piece
    if names is None:
        raise found.failure("gave no batch, not even an empty one to name its columns")


def _loaded(found: Found[Dataset]) -> Generator[Any]:
    with found.calling():
        loaded: Any = found.addition.load(found.options)
        is_whole = _is_frame(loaded) or isinstance(
            loaded, str | Mapping | pa.RecordBatch | pa.Table
        )
        yield from loaded if isinstance(loaded, Iterable) and not is_whole else [loaded]


def _is_frame(piece: object) -> bool:
    return hasattr(piece, "iloc") and hasattr(piece, "columns")


def _names(piece: Any) -> list[Any]:
    return list(piece.columns if _is_frame(piece) else piece.schema.names)
