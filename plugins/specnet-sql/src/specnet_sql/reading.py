"""Running one query so that it cannot write, and so that no error shows a password."""

import sqlite3
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import sqlalchemy
from sqlalchemy import URL, Connection
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

_SQLITE_READS = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}


class QueryError(Exception):
    """Its message holds no password."""


def _guard_sqlite(connection: Connection) -> Connection:
    # `PRAGMA query_only` would still let ATTACH and VACUUM INTO make files.
    database: Any = connection.connection.driver_connection
    database.set_authorizer(
        lambda action, *_: sqlite3.SQLITE_OK if action in _SQLITE_READS else sqlite3.SQLITE_DENY
    )
    return connection


def _guard_postgresql(connection: Connection) -> Connection:
    # A server-side cursor takes one statement, so the query cannot commit and begin anew.
    return connection.execution_options(postgresql_readonly=True, stream_results=True)


_GUARDS: dict[str, Callable[[Connection], Connection]] = {
    "sqlite": _guard_sqlite,
    "postgresql": _guard_postgresql,
}


def read_query(address: str, query: str, parameters: Mapping[str, Any]) -> pd.DataFrame:
    url = _parsed(address)
    engine = sqlalchemy.create_engine(url, hide_parameters=True, poolclass=sqlalchemy.NullPool)
    try:
        with engine.connect() as connection:
            result = _GUARDS[url.get_backend_name()](connection).execute(
                sqlalchemy.text(query), parameters
            )
            return pd.DataFrame.from_records(list(map(tuple, result)), columns=list(result.keys()))
    except SQLAlchemyError as error:
        message = str(getattr(error, "orig", None) or error)
        for secret in filter(None, [url.password, *url.normalized_query.get("password", ())]):
            message = message.replace(secret, "***")
        raise QueryError(message) from None


def _parsed(address: str) -> URL:
    try:
        url = sqlalchemy.make_url(address)
    except (ArgumentError, ValueError):
        raise QueryError("`url` is not a database URL, such as sqlite:///sales.db") from None
    if "@" in (url.host or ""):  # The rest of the password would be shown as the host's name.
        raise QueryError("write an @ in the password as %40")
    if url.get_backend_name() not in _GUARDS:
        raise QueryError(f"only {' and '.join(_GUARDS)} can be held to a read-only transaction")
    if url.get_backend_name() == "postgresql":
        return url.set(drivername="postgresql+psycopg")
    if url.database and not Path(url.database).is_file():  # SQLite would create it.
        raise QueryError(f"there is no database at {Path(url.database).absolute()}")
    return url
