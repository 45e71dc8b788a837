"""A table from OpenML, by the steps of scikit-learn's `fetch_openml` and in its cache.

`fetch_openml` itself cannot be used: one of its parsers refuses dates and cuts 1.5 to 1 in a
column declared as integers, and the other misreads quoted text.
"""

import hashlib
import os

import pandas as pd
from sklearn.datasets import _openml, get_data_home

from specnet_openml.arff import read_arff


def fetch_table(id: int | None, name: str | None, version: int | None) -> pd.DataFrame:
    cache = os.path.join(get_data_home(), "openml")
    if name is not None:
        id = _openml._get_data_info_by_name(name.lower(), version or "active", cache)["did"]
    about = _openml._get_data_description_by_id(id, cache)
    if about["format"].lower() == "sparse_arff":
        raise ValueError(f"table {id} is sparse, and only dense tables can be read")

    @_openml._retry_with_clean_cache(_openml._openml_path_from_url(about["url"]), cache)  # type: ignore[untyped-decorator]
    def read() -> pd.DataFrame:
        with _openml._open_openml_url(about["url"], cache) as file:
            if hashlib.file_digest(file, "md5").hexdigest() != about["md5_checksum"]:
                raise ValueError(f"the file of table {id} does not match its checksum")
            file.seek(0)
            return read_arff(line.decode() for line in file)

    # OpenML marks the columns that no model should learn from.
    usable = _openml._valid_data_column_names(_openml._get_data_features(id, cache), [])
    frame: pd.DataFrame = read()
    return frame.loc[:, frame.columns.isin(usable)]
