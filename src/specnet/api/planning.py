"""`plan`: what a spec would train."""

from typing import TYPE_CHECKING

from specnet.observer import Observer
from specnet.pipeline.compilation import compile_spec
from specnet.spec.loading import Overrides, SpecLike, load_spec

if TYPE_CHECKING:
    from specnet.io.reader import TableLike
    from specnet.records.plan import Plan


def plan(spec: SpecLike, data: "TableLike | None" = None, *, set: Overrides = ()) -> "Plan":
    """What would be trained."""
    return compile_spec(load_spec(spec, set), data, Observer()).compiled.plan
