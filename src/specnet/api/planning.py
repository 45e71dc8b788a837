"""`plan`: what a spec would train."""

from __future__ import annotations  # So that `inspect.signature` needs none of the late imports.

from typing import TYPE_CHECKING

from specnet.observer import Observer
from specnet.pipeline.compilation import compile_spec
from specnet.spec.loading import Overrides, SpecLike, load_spec

if TYPE_CHECKING:
    from specnet.io.reader import TableLike
    from specnet.records.plan import Plan


def plan(spec: SpecLike, data: TableLike | None = None, *, set: Overrides = ()) -> Plan:
    """What a spec would train.

    Parameters
    ----------
    spec : path, dict or Spec
        The spec.
    data : path, DataFrame or list of dicts, optional
        A table that takes the place of the spec's `[data]`.
    set : list of str, or dict, optional
        Changes to the spec: `KEY=VALUE` as `--set` takes them, or values by dotted key.
    """
    from specnet.displays.plans import DisplayedPlan

    made = compile_spec(load_spec(spec, set), data, Observer()).compiled.plan
    return DisplayedPlan.model_construct(made.model_fields_set, **dict(made))
