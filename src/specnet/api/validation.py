"""`validate`: every problem in a spec, before anything trains."""

from __future__ import annotations  # So that `inspect.signature` needs none of the late imports.

from typing import TYPE_CHECKING

from specnet.diagnostics import Diagnostic, SpecnetError
from specnet.displays.problems import Diagnostics
from specnet.extras import require_full_install
from specnet.pipeline.compilation import review
from specnet.spec.loading import Overrides, SpecLike, load_spec

if TYPE_CHECKING:
    from specnet.io.reader import TableLike


def validate(
    spec: SpecLike, data: TableLike | None = None, *, set: Overrides = (), use_data: bool = True
) -> list[Diagnostic]:
    """Every error and warning, in the order of the spec's lines. It raises none of them.

    Parameters
    ----------
    spec : path, dict or Spec
        The spec.
    data : path, DataFrame or list of dicts, optional
        A table that takes the place of the spec's `[data]`.
    set : list of str, or dict, optional
        Changes to the spec: `KEY=VALUE` as `--set` takes them, or values by dotted key.
    use_data : bool
        If false, make only the checks that need no table.
    """
    try:
        if use_data:
            require_full_install("`validate` without --no-data or `use_data=False`")
        loaded = load_spec(spec, set)
    except SpecnetError as error:
        return Diagnostics(error.diagnostics)
    return Diagnostics(review(loaded, data, use_data=use_data, with_space=True)[0])
