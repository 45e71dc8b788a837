"""Running one query so that it cannot write, and giving its rows in batches."""

import pickle
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa
from sqlalchemy import Connection, CursorResult

from specnet_sql.cells import ColumnCells
from specnet_sql.connecting import QueryError, absent_file, connected, parsed
from specnet_sql.parameters import for_psycopg

BATCH_CELLS = 200_000

_SQLITE_PRAGMAS = {"data_version", "page_size"}
"""Full-text and R*Tree tables ask for these as they open."""


def _authorise(action: int, name: str | None, value: str | None, *_: object) -> int:
    """Deny what `query_only` lets through: new files, by ATTACH or VACUUM INTO, and settings."""
    is_setting = action == sqlite3.SQLITE_PRAGMA and (name not in _SQLITE_PRAGMAS or value)
    is_denied = is_setting or action == sqlite3.SQLITE_ATTACH
    return sqlite3.SQLITE_DENY if is_denied else sqlite3.SQLITE_OK


def _on_sqlite(connection: Connection, query: str, parameters: dict[str, Any]) -> CursorResult[Any]:
    database: Any = connection.connection.driver_connection
    connection.exec_driver_sql("PRAGMA query_only = ON")
    database.set_authorizer(_authorise)
    return connection.exec_driver_sql(query, parameters)


def _on_postgresql(
    connection: Connection, query: str, parameters: dict[str, Any]
) -> CursorResult[Any]:
    # A server-side cursor takes one statement, so the query cannot commit and begin anew.
    guarded = connection.execution_options(postgresql_readonly=True, stream_results=True)
    return guarded.exec_driver_sql(for_psycopg(query), parameters)


_READERS = {"sqlite": _on_sqlite, "postgresql": _on_postgresql}


def read_batches(
    address: str, query: str, parameters: Mapping[str, Any]
) -> Iterator[pa.RecordBatch]:
    """The rows wait in a private scratch file until the last is in.

    Only then is each column's type known. It also frees the database, which may be written next.
    """
    url = parsed(address)
    if path := absent_file(url):
        raise QueryError(f"there is no database at {path}")
    with tempfile.TemporaryFile() as spool:
        with connected(url) as connection:
            result = _READERS[url.get_backend_name()](connection, query, dict(parameters))
            names, count = list(result.keys()), 0
            columns = [ColumnCells() for _ in names]
            # SQLAlchemy wraps each row, which takes as long as SQLite does to give it.
            cursor = result.cursor if url.get_backend_name() == "sqlite" else result
            while rows := cursor.fetchmany(max(BATCH_CELLS // max(len(names), 1), 1)):
                piece = list(zip(*rows, strict=True))
                for column, cells in zip(columns, piece, strict=True):
                    column.see(cells)
                pickle.dump(piece, spool)
                count += 1
        spool.seek(0)
        for _ in range(max(count, 1)):
            piece = pickle.load(spool) if count else [()] * len(names)
            arrays = [column.array(cells) for column, cells in zip(columns, piece, strict=True)]
            yield pa.record_batch(arrays, names=names)
