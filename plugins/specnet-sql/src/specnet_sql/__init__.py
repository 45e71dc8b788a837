"""The dataset `sql`: the rows of a query. And writers, which put predictions in a table."""

import datetime
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, Field

import specnet

if TYPE_CHECKING:
    import pyarrow as pa


class Options(BaseModel):
    url: str = Field(repr=False, description="A SQLAlchemy database URL.")
    query: str = Field(description="One SELECT statement, with `:name` for each parameter.")
    parameters: dict[str, str | bool | int | float | datetime.datetime | datetime.date] = {}


class Destination(BaseModel):
    table: str = Field(min_length=1, description="The table to write.")
    schema_name: str | None = Field(None, alias="schema", description="The table's schema.")
    if_exists: Literal["fail", "append", "replace"] = "fail"


def load(options: Options) -> Iterator[pa.RecordBatch]:
    from specnet_sql.reading import read_batches

    return read_batches(options.url, options.query, options.parameters)


def write(context: specnet.WriterContext) -> None:
    from specnet_sql.writing import write_table

    write_table(context.url, context.batches, context.options)


@specnet.hookimpl
def specnet_datasets() -> list[specnet.Dataset]:
    description = "The rows of a SQL query, read in a read-only transaction."
    return [specnet.Dataset(name="sql", description=description, load=load, options=Options)]


@specnet.hookimpl
def specnet_writers() -> list[specnet.Writer]:
    description = "A table of a database, written in one transaction."
    schemes = ("sqlite", "postgresql", "postgres")
    return [specnet.Writer(scheme, description, write, Destination) for scheme in schemes]
