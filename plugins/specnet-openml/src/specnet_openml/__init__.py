"""The dataset `openml`: any table on openml.org, through scikit-learn's fetcher and its cache."""

from typing import TYPE_CHECKING, Self

from pydantic import BaseModel, Field, model_validator

import specnet

if TYPE_CHECKING:
    import pandas as pd


class Options(BaseModel):
    id: int | None = Field(None, ge=1, description="The table's number, which never changes.")
    name: str | None = Field(None, description="The table's name.")
    version: int | None = Field(None, ge=1, description="With `name`; else the oldest active one.")

    @model_validator(mode="after")
    def _names_one_table(self) -> Self:
        if (self.id is None) == (self.name is None) or (self.id and self.version):
            raise ValueError("either `id`, or `name` with an optional `version`")
        return self


def load(options: Options) -> pd.DataFrame:
    from specnet_openml.fetching import fetch_table

    return fetch_table(options.id, options.name, options.version)


@specnet.hookimpl
def specnet_datasets() -> list[specnet.Dataset]:
    description = (
        "A table from OpenML, by `id` or `name`. Its credit and licence are on its page there."
    )
    return [specnet.Dataset(name="openml", description=description, load=load, options=Options)]
