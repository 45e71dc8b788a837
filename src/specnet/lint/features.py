"""Features that hold nothing to learn from, or that reach the network in a poor form."""

import re
from collections.abc import Iterator

import numpy as np

from specnet.columns.level_codes import label_code
from specnet.columns.table import Column
from specnet.compiler.features import written_encoding
from specnet.diagnostics import Key
from specnet.diagnostics.wording import counted, figure, listed, quoted, suggestion
from specnet.lint.rule import Checks, Finding
from specnet.lint.sample import Sample
from specnet.parsing.levels import loosely, text_of
from specnet.records.arrays import Floats
from specnet.spec.columns import OneHot, Unchanged
from specnet.spec.model import Auto

CHECKS = Checks[Sample]()

_ID_NAME = re.compile(
    r"(?i:(^|[^a-z])(id|uuid|key|no|index|idx)([^a-z]|$)|^unnamed|번호$)|[a-z](Id|ID|No)$"
)
_MARKER = re.compile(r"-(1|9+|9+8|[1-9]00+)|999+")
_IGNORE = 'give it role = "ignore"'


def _set_aside(sample: Sample, column: Column, message: str, role: str = "ignore") -> Finding:
    return Finding(
        message, f'give it role = "{role}"', sample.key(column), {column.name: {"role": role}}
    )


def _variety(sample: Sample, column: Column) -> tuple[int, int]:
    """How many different values, in how many rows. A sample would overstate a category's share."""
    fitting = sample.prepared.parts.fitting
    counts = column.level_counts(fitting) if column.type.has_levels else sample.distinct(column)[1]
    return int(np.count_nonzero(counts)), int(counts.sum())


def _is_id_like(sample: Sample, column: Column) -> bool:
    different, rows = _variety(sample, column)
    if sample.is_read_as_text(column):
        return False
    if column.type.has_levels:
        return (rows >= 20 and different > 0.7 * rows) or (rows >= 8 and different == rows)
    values = sample.distinct(column)[0]
    if not column.type.is_amount or rows < 20 or different < 0.98 * rows or (values % 1).any():
        return False
    are_years = 1800 < values[0] < 2100
    return bool(_ID_NAME.search(column.name)) or (column.name in sample.counters and not are_years)


@CHECKS.rule("W004")
def id_like_feature(sample: Sample) -> Iterator[Finding]:
    """Nearly every row has its own value, as with an id. The network can only memorise it. With the
    role `id`, it is copied into the predictions instead. If its words mean something, give it
    `type = "text"`.
    """
    split = sample.prepared.spec.split
    for column in sample.features:
        if _is_id_like(sample, column) and not (split.method == "time" and split.by == column.name):
            different, rows = _variety(sample, column)
            is_text = np.mean([len(level.split()) for level in column.levels[:200]] or [1]) >= 5
            is_key = different >= 0.98 * rows and not np.isnan(sample.values(column)).any()
            message = (
                f"{quoted(column.name)} looks like {'free text' if is_text else 'an id'}: it has "
                f"{different:,} different values in {counted(rows, 'non-test row')}"
            )
            yield _set_aside(sample, column, message, "id" if is_key and not is_text else "ignore")


@CHECKS.rule("W005")
def constant_feature(sample: Sample) -> Iterator[Finding]:
    """The feature has one value in all the rows that are learned from, so it tells the network
    nothing, or only whether it is missing.
    """
    rows = sample.prepared.parts.fitting
    for column in sample.features:
        if len(sample.distinct(column)[0]) != 1 or np.ptp(values := column.observed(rows)):
            continue
        if (census := sample.prepared.census(column)).ends.size and (
            census.ends != values[0]
        ).any():
            continue
        message = f"{quoted(column.name)} is constant"
        if len(values) == len(rows) and not census.gaps:
            yield _set_aside(sample, column, message)
        # One level and many blanks is a tick box.
        elif len(values) > 0.7 * len(rows) or not column.type.has_levels:
            help = f"unless the gaps mean something, {_IGNORE}"
            yield Finding(f"{message}, but for its gaps", help, sample.key(column))


@CHECKS.rule("W006")
def empty_feature(sample: Sample) -> Iterator[Finding]:
    """The feature is blank in all the rows that are learned from."""
    for column in sample.features:
        if (
            not sample.distinct(column)[0].size
            and not column.observed(sample.prepared.parts.fitting).size
            and not sample.prepared.census(column).ends.size
        ):
            yield _set_aside(sample, column, f"{quoted(column.name)} is empty")


@CHECKS.rule("W007")
def mostly_missing_feature(sample: Sample) -> Iterator[Finding]:
    """More than 70% of the feature's cells are gaps, so the network mostly sees the fill. Giving
    the column a `missing` rule says that you know.
    """
    for column in sample.features:
        share = 1 - sample.distinct(column)[1].sum() / len(sample.rows)
        if 0.7 < share < 1 and sample.prepared.entries[column.name].settings.missing is None:
            help = f"{_IGNORE}, or keep it by stating its `missing` rule"
            yield Finding(
                f"{quoted(column.name)} is missing in {share:.0%} of rows", help, sample.key(column)
            )


@CHECKS.rule("W008")
def marker_value(sample: Sample) -> Iterator[Finding]:
    """A value such as -999 or -200 stands far from all the others in its column, and probably means
    "not measured". Read as a measurement, it wrecks the scaling, and in a target the scores too.
    """
    for column in [*sample.features, *sample.targets]:
        values, counts = sample.distinct(column)
        if not column.type.is_amount or len(values) < 8:
            continue
        for end, rest in ((0, values[1:]), (-1, values[:-1])):
            marker, text = values[end], f"{values[end]:.15g}"
            is_common = counts[end] >= max(2, 0.01 * counts.sum())
            if (
                _MARKER.fullmatch(text)
                and (end == 0) == (marker < 0)
                and _stands_out(marker, rest, is_common)
            ):
                yield Finding(
                    f"{text} probably marks a gap in {quoted(column.name)}: it fills "
                    f"{counted(counts[end], 'cell')}, "
                    f"and the rest run from {figure(rest[0])} to {figure(rest[-1])}",
                    f"add missing_values = [{text}] to the column, or under [data]",
                    sample.key(column),
                    {column.name: {"missing_values": [int(marker)]}},
                )


def _stands_out(marker: float, rest: Floats, is_common: bool) -> bool:
    gap = np.abs(rest - marker).min()
    if marker == -1:  # It may well be a true value, so it needs more evidence.
        return bool(is_common and rest[0] >= 0 and gap > 5 * np.median(np.diff(rest)))
    is_lone_negative = is_common and marker < 0 <= rest[0]
    return bool(is_lone_negative or (gap > np.ptp(rest) / 2 and (is_common or marker < 0)))


@CHECKS.rule("W009")
def unscaled_input(sample: Sample) -> Iterator[Finding]:
    """With `encoding = "none"`, values in the hundreds or more reach the network as they are. They
    swamp the other inputs, and training is slow or diverges.
    """
    by_key: dict[Key, list[str]] = {}
    for column in sample.features:
        encoding, key = written_encoding(sample.prepared, column)
        if (
            isinstance(encoding, Unchanged)
            and np.abs(sample.distinct(column)[0]).max(initial=0) > 100
        ):
            by_key.setdefault(key, []).append(column.name)
    for key, names in by_key.items():
        message = f"values above 100 reach the network unscaled, from {listed(names)}"
        yield Finding(message, 'use encoding = "standard"', key)


@CHECKS.rule("W010")
def wide_one_hot(sample: Sample) -> Iterator[Finding]:
    """One-hot encoding gives each of more than 100 levels its own input, most of them seen in few
    rows. An embedding, or folding rare levels together, learns more from less.
    """
    is_auto = isinstance(sample.prepared.spec.model, Auto)
    for column in sample.features:
        encoding, key = written_encoding(sample.prepared, column)
        encoding = encoding or (None if is_auto else OneHot())
        if (
            column.type.keeps_levels
            and isinstance(encoding, OneHot)
            and not _is_id_like(sample, column)
        ):
            levels = int(
                (column.level_counts(sample.prepared.parts.train) >= encoding.min_count).sum()
            )
            if min(levels, encoding.max_levels or levels) > 100:
                yield Finding(
                    f"{quoted(column.name)} is one-hot encoded, and has {levels:,} levels",
                    'use encoding = "embedding", or { type = "one_hot", max_levels = 30 }',
                    key,
                )


@CHECKS.rule("W017")
def absent_kept_level(sample: Sample) -> Iterator[Finding]:
    """`keep` lists a level that its column does not have. If that is a misspelling, the rows that
    were meant are being left out.
    """
    table = sample.prepared.table
    for name, entry in sample.prepared.entries.items():
        if entry.settings.keep and name in table and (levels := table[name].levels):
            for value in entry.settings.keep.values or []:
                if label_code(levels, text_of(value)) is None:
                    message = f"{quoted(name)} has no level {quoted(value)} to keep"
                    yield Finding(message, suggestion(value, levels), entry.key("keep"))


@CHECKS.rule("W016")
def similar_levels(sample: Sample) -> Iterator[Finding]:
    """Two levels differ only in letter case, outer zeros or a last full stop, as `Yes` and `yes.`
    do. specnet keeps them apart, since that can matter, but they are often one level typed twice.
    """
    for column in [*sample.features, *sample.targets]:
        if len(column.levels) > 100 or not column.type.keeps_levels:
            continue
        spellings: dict[str, list[str]] = {}
        for level in column.levels:
            spellings.setdefault(loosely(level), []).append(level)
        # Among many single letters, case is likely to be meant.
        alike = [x for x in spellings.values() if x[1:] and (x[0][1:] or len(spellings) <= 3)]
        if alike:
            message = (
                f"{quoted(column.name)} has levels that differ only in case, zeros or a stop: "
                f"{listed(alike[0])}"
            )
            yield Finding(message, "spell them alike in the table", sample.key(column))
