"""Running one query so that it cannot write, and so that no error shows a password."""

import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pandas as pd
import sqlalchemy
from sqlalchemy import URL, Connection, CursorResult
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from specnet_sql.parameters import for_psycopg

_SQLITE_PRAGMAS = {"data_version", "page_size"}
"""Full-text and R*Tree tables ask for these as they open."""


class QueryError(Exception):
    """Its message holds no password."""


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


def read_query(address: str, query: str, parameters: Mapping[str, Any]) -> pd.DataFrame:
    url = _parsed(address)
    engine = sqlalchemy.create_engine(url, hide_parameters=True, poolclass=sqlalchemy.NullPool)
    try:
        with engine.connect() as connection:
            result = _READERS[url.get_backend_name()](connection, query, dict(parameters))
            rows = list(map(tuple, result))
            return pd.DataFrame(rows, columns=list(result.keys()), dtype=object).apply(_as_stored)
    except SQLAlchemyError as error:
        message = str(getattr(error, "orig", None) or error)
        for secret in filter(None, [url.password, *url.normalized_query.get("password", ())]):
            message = message.replace(secret, "***")
        raise QueryError(message) from None


def _as_stored(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """pandas would make floats of integers beside a NULL or a float, and round the long ones."""
    kind = pd.api.types.infer_dtype(cells)
    if kind == "integer":
        return cells.astype("Int64")
    return cells if kind == "mixed-integer-float" else cells.infer_objects()


def _parsed(address: str) -> URL:
    try:
        url = sqlalchemy.make_url(
            f"sqlite:///{address}" if address.startswith("file:") else address
        )
    except (ArgumentError, ValueError):
        raise QueryError("`url` is not a database URL, such as sqlite:///sales.db") from None
    if "@" in (url.host or ""):  # The rest of the password would be shown as the host's name.
        raise QueryError("write an @ in the password as %40")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() not in _READERS:
        raise QueryError(f"only {' and '.join(_READERS)} can be held to a read-only transaction")
    path = url.database or ""
    if path.startswith("file:"):
        url, path = url.update_query_dict({"uri": "true"}), url2pathname(urlsplit(path).path)
    if path and not Path(path).is_file():  # SQLite would create it.
        raise QueryError(f"there is no database at {Path(path).absolute()}")
    return url
