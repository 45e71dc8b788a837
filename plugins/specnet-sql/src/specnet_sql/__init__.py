"""The dataset `sql`: the rows of a query, read through SQLAlchemy."""

import datetime
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field

import specnet

if TYPE_CHECKING:
    import pandas as pd


class Options(BaseModel):
    url: str = Field(repr=False, description="A SQLAlchemy database URL.")
    query: str = Field(description="One SELECT statement, with `:name` for each parameter.")
    parameters: dict[str, str | bool | int | float | datetime.datetime | datetime.date] = {}


def load(options: Options) -> "pd.DataFrame":
    from specnet_sql.reading import read_query

    return read_query(options.url, options.query, options.parameters)


@specnet.hookimpl
def specnet_datasets() -> list[specnet.Dataset]:
    description = "The rows of a SQL query, read in a read-only transaction."
    return [specnet.Dataset(name="sql", description=description, load=load, options=Options)]
