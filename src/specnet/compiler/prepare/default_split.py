"""The split for a spec that gives no method: the first that keeps dependent rows together."""

from collections.abc import Iterator

from specnet.columns.table import Column
from specnet.compiler.prepare.dependence import Dependence
from specnet.diagnostics.wording import counted, quoted
from specnet.records.arrays import Rows
from specnet.spec.data import Split


def candidates(
    split: Split, targets: list[Column], dependence: Dependence, rows: Rows
) -> Iterator[tuple[Split, str]]:
    """Splits with their reasons, safest first. A small table may not allow the first."""

    def chosen(**settings: object) -> Split:
        return split.model_copy(update={"group_duplicates": False} | settings)

    if time := dependence.time:
        reason = f"the target follows {quoted(time.name)}, so the latest rows are held out"
        yield chosen(method="time", by=time.name), reason
    has_classes = any(target.type.has_levels for target in targets)
    usual, copies = "stratified" if has_classes else "random", 0
    may_group = split.group_duplicates or not split.says("group_duplicates")
    if may_group and dependence.duplicates is not None:
        copies = int((dependence.duplicates[rows] != rows).sum())
    if subject := dependence.subject:
        reason = f"the id {quoted(subject.name)} repeats, so each one's rows stay together"
        more = {"stratify": has_classes, "group_duplicates": bool(copies)}
        yield chosen(method="group", by=subject.name, **more), reason
    if copies:
        reason = f"the table has {counted(copies, 'duplicate row')}, so equal rows stay together"
        yield chosen(method=usual, group_duplicates=True), reason
    found = time or subject or copies
    reason = (
        "these rows allow no other, though they depend on each other, so the scores may flatter"
        if found
        else "no duplicates, repeated id or date ties the rows together"
    )
    yield chosen(method=usual), reason
