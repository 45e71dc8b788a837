"""From a URL to a connection, so that no error shows a password."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import sqlalchemy
from sqlalchemy import URL, Connection
from sqlalchemy.exc import ArgumentError, SQLAlchemyError


class QueryError(Exception):
    """Its message holds no password."""


def parsed(address: str) -> URL:
    try:
        url = sqlalchemy.make_url(
            f"sqlite:///{address}" if address.startswith("file:") else address
        )
    except ArgumentError, ValueError:
        raise QueryError("`url` is not a database URL, such as sqlite:///sales.db") from None
    if "@" in (url.host or ""):  # The rest of the password would be shown as the host's name.
        raise QueryError("write an @ in the password as %40")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite":
        raise QueryError("only sqlite and postgresql can be held to a read-only transaction")
    is_uri = (url.database or "").startswith("file:")
    return url.update_query_dict({"uri": "true"}) if is_uri else url


def absent_file(url: URL) -> Path | None:
    """The file that SQLite would create on connecting."""
    if url.get_backend_name() != "sqlite" or not (name := url.database):
        return None
    path = Path(url2pathname(urlsplit(name).path) if name.startswith("file:") else name)
    return None if path.is_file() else path.absolute()


@contextmanager
def connected(url: URL) -> Iterator[Connection]:
    """Whatever has not been committed by the end is rolled back."""
    engine = sqlalchemy.create_engine(url, hide_parameters=True, poolclass=sqlalchemy.NullPool)
    try:
        with engine.connect() as connection:
            yield connection
    except (SQLAlchemyError, engine.dialect.loaded_dbapi.Error) as error:
        message = str(getattr(error, "orig", None) or error)
        for secret in filter(None, [url.password, *url.normalized_query.get("password", ())]):
            message = message.replace(secret, "***")
        raise QueryError(message) from None
