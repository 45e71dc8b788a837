"""Writing predictions to a table, in one transaction."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import sqlalchemy
from sqlalchemy import Connection

from specnet_sql import Destination
from specnet_sql.connecting import QueryError, absent_file, connected, parsed

_LONGEST_POSTGRESQL_NAME = 63
_ROWS_AT_ONCE = 5000


def write_table(address: str, batches: Iterator[pa.RecordBatch], to: Destination) -> None:
    url = parsed(address)
    is_sqlite = url.get_backend_name() == "sqlite"
    if is_sqlite and (":memory:" in (url.database or ":memory:") or "memory" in url.query.values()):
        raise QueryError("a database in memory would be lost; name a file, as in sqlite:///a.db")
    if not absent_file(url):
        with connected(url) as connection:  # To refuse before any row is predicted.
            _is_there(connection, to)
    first = next(batches)
    if not is_sqlite:
        _require_short([to.table, to.schema_name or "", *first.schema.names])
    with _spooled(first, batches) as spooled, connected(url) as connection:
        # The driver's own cursor, since to SQLAlchemy a % or a : in a name could be a parameter.
        cursor: Any = connection.connection.cursor()
        if is_sqlite:
            cursor.execute("BEGIN IMMEDIATE")  # sqlite3 would begin only after CREATE and DROP.
        table = ".".join(map(_quoted, filter(None, [to.schema_name, to.table])))
        is_there = _is_there(connection, to)
        if is_there and to.if_exists == "replace":
            cursor.execute(f"DROP TABLE {table}")
        if not is_there or to.if_exists == "replace":
            columns = (f"{_quoted(field.name)} {_sql_type(field.type)}" for field in first.schema)
            cursor.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
        into = f"{table} ({', '.join(map(_quoted, first.schema.names))})"
        if is_sqlite:
            marks = ", ".join("?" * first.num_columns)
            cursor.executemany(f"INSERT INTO {into} VALUES ({marks})", _rows(spooled))
        else:
            with cursor.copy(f"COPY {into} FROM STDIN") as copy:
                for row in _rows(spooled):
                    copy.write_row(row)
        connection.connection.commit()


def _is_there(connection: Connection, to: Destination) -> bool:
    is_there = sqlalchemy.inspect(connection).has_table(to.table, to.schema_name)
    if is_there and to.if_exists == "fail":
        raise QueryError(
            f"the table {_quoted(to.table)} exists; name another, or add &if_exists=replace or "
            "&if_exists=append to the URL"
        )
    return is_there


@contextmanager
def _spooled(
    first: pa.RecordBatch, rest: Iterable[pa.RecordBatch]
) -> Iterator[Iterable[pa.RecordBatch]]:
    """Every row waits on disk, so that the database is locked only while it is being written."""
    with tempfile.TemporaryFile() as file:
        with pa.ipc.new_stream(file, first.schema) as stream:
            stream.write_batch(first)
            for batch in rest:
                stream.write_batch(batch)
        file.seek(0)
        yield pa.ipc.open_stream(file)


def _rows(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[Any, ...]]:
    for batch in batches:
        for start in range(0, len(batch), _ROWS_AT_ONCE):
            columns = batch.slice(start, _ROWS_AT_ONCE).columns
            yield from zip(*(column.to_pylist() for column in columns), strict=True)


def _require_short(names: list[str]) -> None:
    for name in names:
        if len(name.encode()) > _LONGEST_POSTGRESQL_NAME:
            raise QueryError(
                f"PostgreSQL would cut the name {_quoted(name)} to {_LONGEST_POSTGRESQL_NAME} "
                "bytes; shorten it, with --rename if it is a column's"
            )


def _quoted(name: str) -> str:
    if "\0" in name:  # The statement would end there.
        raise QueryError(f"the name {name!r} holds a NUL, which no name in a database may")
    return '"' + name.replace('"', '""') + '"'


def _sql_type(kind: pa.DataType) -> str:
    if pa.types.is_floating(kind):
        return "DOUBLE PRECISION"
    if pa.types.is_integer(kind):
        return "BIGINT"
    return "BOOLEAN" if pa.types.is_boolean(kind) else "TEXT"
