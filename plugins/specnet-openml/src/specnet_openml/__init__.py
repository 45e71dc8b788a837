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


def load(options: Options) -> "pd.DataFrame":
    from sklearn.datasets import fetch_openml

    table = fetch_openml(
        options.name,
        version=options.version or "active",
        data_id=options.id,
        target_column=None,
        as_frame=True,
        parser="liac-arff",  # The pandas parser fails on numbered levels with pandas 3.1.
    )
    frame: pd.DataFrame = table.frame
    return frame


@specnet.hookimpl
def specnet_datasets() -> list[specnet.Dataset]:
    description = (
        "A table from OpenML, by `id` or `name`. Its credit and licence are on its page there."
    )
    return [specnet.Dataset(name="openml", description=description, load=load, options=Options)]
