"""The keys of a spec that a script can follow. A key that is not listed here is refused.

The lists of column types, encodings, layers and metrics stand beside the code that writes them.
"""

from pydantic import BaseModel

from specnet.diagnostics import Key, SpecnetError, errors
from specnet.diagnostics.wording import quoted
from specnet.hooks import Dataset
from specnet.hooks.loading import built_in
from specnet.spec import columns, data, model
from specnet.spec.loading import LoadedSpec, is_url
from specnet.spec.root import Spec
from specnet.spec.secrets import is_env
from specnet.spec.train import Train
from specnet.spec.tree import dotted, leaves, value_at

_KEYS: dict[type[BaseModel], str] = {
    Spec: "name seed extends data columns defaults split model train report lint tune",
    data.Data: "source options path sha256 files missing_values "
    "separator decimal text_encoding skip_rows names sheet",
    data.File: "path sha256 add",
    data.Split: "test validation seed method by group_duplicates stratify",
    columns.ColumnSpec: "encoding missing role type formula missing_values keep format unit "
    "positive threshold min max match",
    columns.Keep: "min max values",
    columns.ColumnChoice: "type period min_count max_levels drop_first order size value "
    "smoothing others",
    model.Written: "type layers inputs outputs",
    model.InputSpec: "columns encoding",
    model.OutputSpec: "targets loss loss_weight metrics",
    Train: "loss metrics optimizer epochs batch_size class_weight callbacks memory",
}


def refusal(part: str, help: str, at: Key | None = None) -> SpecnetError:
    return errors.UNSUITED_REQUEST.error(
        f"a script cannot reproduce {part}", f"{help}, or export a run as ONNX", at
    )


def require_support(loaded: LoadedSpec, *, has_other_table: bool) -> None:
    """The refusals that come before any table is read or fetched."""
    spec = loaded.spec
    if not isinstance(spec.model, model.Written):
        help = 'write the layers under [model], with type = "sequential" or "functional"'
        raise refusal(f"the `{spec.model.type}` model", help, ("model",))
    _require_listed(spec, ())
    for key, _ in leaves(loaded.tree):
        at = key[:-1]
        is_reading = at[:1] == ("data",) and at[-1] != "path" and "options" not in at
        if is_reading and is_env(value_at(loaded.tree, at)):
            raise refusal(f"`{dotted(at)}` from the environment", "write it in the spec", at)
    if not has_other_table:
        _require_local(spec.data)


def _require_local(table: data.Data) -> None:
    if table.source is not None and table.source not in built_in(Dataset).names(Dataset):
        part = f"the dataset {quoted(table.source)}, which is not built in"
        raise refusal(part, "save it as a file and give its `path`", ("data", "source"))
    if any(map(is_url, table.paths)):
        part = "a download, since pandas would not check its `sha256`"
        raise refusal(part, "download the file and give its path", ("data",))


def _require_listed(value: object, at: Key) -> None:
    if isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            _require_listed(item, (*at, name))
    elif isinstance(value, BaseModel):
        listed = next((keys for kind, keys in _KEYS.items() if isinstance(value, kind)), None)
        for name in sorted(value.model_fields_set):
            if listed and name not in listed.split():
                raise refusal(f"`{dotted((*at, name))}`", "remove it", (*at, name))
            _require_listed(getattr(value, name), (*at, name))
