"""The checks and the compiling that `validate`, `plan` and `train` share.

So a spec that validates, trains.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from specnet.compiler.network.blocks import find_block
from specnet.compiler.static import check_without_data, source_problems
from specnet.diagnostics import Diagnostic, Problems
from specnet.diagnostics.problem import error_of
from specnet.extras import require_extra
from specnet.lint import running as lint
from specnet.observer import Observer
from specnet.pipeline import search_space
from specnet.plugins.lookup import find_dataset, find_format
from specnet.spec.checking import follows_from
from specnet.spec.layers import Deferred
from specnet.spec.loading import LoadedSpec
from specnet.spec.root import Spec
from specnet.spec.train import TensorBoard

if TYPE_CHECKING:
    from specnet.compiler.planning import Compiled
    from specnet.compiler.prepare.earlier import EarlierRun
    from specnet.io.cells import Cells
    from specnet.io.reader import TableLike


@dataclass(frozen=True)
class Compilation:
    """A spec that has compiled, with its warnings and the reader's notices."""

    loaded: LoadedSpec
    compiled: Compiled
    warnings: list[Diagnostic]
    notices: list[str]


def compile_spec(
    loaded: LoadedSpec,
    data: TableLike | None,
    observer: Observer,
    *,
    with_space: bool = False,
    origin: EarlierRun | None = None,
) -> Compilation:
    diagnostics, compiled = review(
        loaded, data, use_data=True, with_space=with_space, origin=origin
    )
    if compiled is None or any(found.severity == "error" for found in diagnostics):
        raise error_of(diagnostics)
    if with_space:
        with loaded.locating():
            compiled.prepared.require_in_memory("a search")
    notices = [loaded.scrub(text) for text in compiled.notices()]
    for text in notices:
        observer.notice(text)
    for warning in diagnostics:
        observer.warn(warning)
    return Compilation(loaded, compiled, diagnostics, notices)


@contextmanager
def open_source(
    loaded: LoadedSpec, data: TableLike | None, warnings: list[Diagnostic]
) -> Iterator[Cells]:
    from specnet.io.reader import open_files, open_table
    from specnet.plugins.datasets import open_dataset

    written = loaded.spec.data
    if data is not None:
        opened = open_table(data, written)
    elif written.source is not None:
        # Whether a table streams from disk is settled by its length, before its first row is typed.
        opened = open_dataset(find_dataset(written, warnings.append), counted=True)
    else:
        opened = open_files(written, loaded.scrub)
    with opened as cells:
        yield cells


def review(
    loaded: LoadedSpec,
    data: TableLike | None,
    *,
    use_data: bool,
    with_space: bool,
    origin: EarlierRun | None = None,
) -> tuple[list[Diagnostic], Compiled | None]:
    spec, found = loaded.spec, check_without_data(loaded.spec)
    found += _surroundings(spec)
    unreadable = Problems(source_problems(spec.data) if data is None else ())
    unreadable += loaded.unset_variables if use_data and data is None else ()
    if data is None and spec.data.source is not None and not loaded.unset_variables:
        with unreadable.gathering():
            find_dataset(spec.data, found.append)
    found += unreadable
    prepared = compiled = None
    if use_data and not unreadable and not any(key[:1] in ((), ("data",)) for key in loaded.lost):
        from specnet.compiler.planning import compile_plan
        from specnet.compiler.prepare.columns import load_table
        from specnet.compiler.prepare.prepared import prepare
        from specnet.compiler.prepare.warm_start import starting_from
        from specnet.compiler.streaming.preparing import prepare_streamed

        with found.gathering(), open_source(loaded, data, found) as cells:
            table = load_table(spec, cells, may_stream=True)
            prepared = (prepare_streamed if table.memory else prepare)(spec, table, found)
            prepared = starting_from(prepared, origin) if prepared and origin else prepared
            compiled = compile_plan(prepared) if prepared else None
    if with_space and not loaded.problems and not any(one.severity == "error" for one in found):
        found += search_space.problems(loaded, compiled)
    found += lint.warnings(spec, prepared)
    fresh = [one for one in found if not follows_from(one, loaded.lost)]
    located = [loaded.locate(one) for one in dict.fromkeys([*loaded.problems, *fresh])]
    return sorted(
        located, key=lambda one: (one.file or "", one.line or 0, one.column or 0)
    ), compiled


def _surroundings(spec: Spec) -> Problems:
    """Faults in what the spec asks of this installation."""
    problems = Problems(lint.unknown_ignores(spec))
    for at, format in enumerate(spec.report.formats):
        with problems.gathering():
            find_format(format, ("report", "formats", at), problems.append)
    for at, layer in enumerate(getattr(spec.model, "layers", ())):
        with problems.gathering():
            if isinstance(layer, Deferred) and layer.share is None:
                find_block(layer, ("model", "layers", at), problems.append)
    for at, callback in enumerate(spec.train.callbacks):
        with problems.gathering():
            if isinstance(callback, TensorBoard):
                require_extra(
                    "tensorboard", "tensorboard", "this callback", ("train", "callbacks", at)
                )
    return problems
