"""The checks that need no data. Nothing here may import NumPy, which keeps them instant."""

from collections.abc import Iterator

from specnet.compiler.monitors import callback_conflicts
from specnet.compiler.network import shapes, wiring
from specnet.compiler.prepare.entries import Entry
from specnet.compiler.prepare.formulas import formula_problems
from specnet.compiler.prepare.settings import unsuited_defaults, unsuited_settings
from specnet.diagnostics import Diagnostic, Key, Problems, errors
from specnet.diagnostics.wording import joined, quoted
from specnet.spec.data import SOURCE_KEYS, Data
from specnet.spec.loading import is_url
from specnet.spec.losses import FormulaLoss
from specnet.spec.model import Written
from specnet.spec.root import Spec


def check_without_data(spec: Spec) -> Problems:
    problems = Problems(
        [*unsuited_defaults(spec), *callback_conflicts(spec), *formula_problems(spec)]
    )
    if not any(column.role == "target" for column in spec.columns.values()):
        help = 'under [columns], write NAME = { role = "target" }'
        problems.append(errors.NO_TARGET("no column is the target", help, ("columns",)))
    for name, settings in spec.columns.items():
        if settings.match is None and (settings.role or not _has_groups(spec)):
            written_in = dict.fromkeys(("", *settings.model_fields_set), name)
            entry = Entry(name, settings.role or "feature", settings, written_in)
            problems += unsuited_settings(entry, settings.type)
    if isinstance(spec.model, Written):
        with problems.gathering():
            inputs = dict.fromkeys(wiring.input_names(spec.model), shapes.UNKNOWN_SHAPE)
            shapes.stock_layers(wiring.wire(spec.model), inputs)
    return Problems([*problems, *_loss_problems(spec)])


def source_problems(data: Data) -> Iterator[Diagnostic]:
    given = [key for key in SOURCE_KEYS if getattr(data, key) is not None]
    if not given:
        yield errors.BAD_SOURCE(
            "the spec names no data", 'under [data], write path = "…"', ("data",)
        )
    if len(given) > 1:
        message = f"[data] has {joined(f'`{key}`' for key in given)}, but takes only one"
        yield errors.BAD_SOURCE(message, "keep one of them", ("data", given[-1]), blames_name=True)
    for key, partner in (("options", "source"), ("sha256", "path")):
        if given and data.says(key) and partner not in given:
            message = f"`{key}` goes with `{partner}`"
            yield errors.BAD_SOURCE(message, f"remove `{key}`", ("data", key), blames_name=True)
    files: list[tuple[str, str | None, Key]] = [(data.path or "", data.sha256, ("data",))]
    files += [(f.path, f.sha256, ("data", "files", at)) for at, f in enumerate(data.files or [])]
    for path, sha256, at in files:
        if is_url(path) and not path.lower().startswith(("http://", "https://")):
            message = f"cannot download from {quoted(path.partition(':')[0])} addresses"
            yield errors.BAD_SOURCE(message, "use http or https, or a local path", (*at, "path"))
        elif is_url(path) and sha256 is None:
            help = 'add sha256 = "…", so that a changed file cannot pass unnoticed'
            yield errors.BAD_SOURCE("a URL needs its `sha256`", help, (*at, "path"))


def _loss_problems(spec: Spec) -> Problems:
    problems, outputs = Problems(), getattr(spec.model, "outputs", {})
    tables = {("train",): spec.train} | {("model", "outputs", n): one for n, one in outputs.items()}
    for key, table in tables.items():
        if isinstance(table.loss, FormulaLoss):
            from specnet.formulas.loss import read_loss  # Most specs never need it.

            with problems.gathering():
                read_loss(table.loss.formula, (*key, "loss", "formula"))
    return problems


def _has_groups(spec: Spec) -> bool:
    return any(column.match for column in spec.columns.values())
