"""`init`: a short, commented spec for a table, which trains as it stands."""

import json
import os
import re
from pathlib import Path

import numpy as np

from specnet.columns.protocol import Request
from specnet.columns.table import Table
from specnet.columns.typing import type_table
from specnet.compiler.planning import Compiled, compile_plan
from specnet.compiler.prepare.columns import completed, load_table
from specnet.compiler.prepare.entries import resolve_entries, unknown_column
from specnet.compiler.prepare.prepared import prepare_or_raise
from specnet.diagnostics import Problems, Rule, errors
from specnet.diagnostics.summaries import split_sentence
from specnet.files import write_whole, writing
from specnet.io.reader import open_table
from specnet.lint.running import findings
from specnet.observer import Observer
from specnet.parsing import dates
from specnet.parsing.names import Names
from specnet.pipeline.draft import SCHEMA_FILE, Draft, spec_text
from specnet.pipeline.remedies import remedies_for
from specnet.plugins.schema import installed_schema
from specnet.spec.data import Reading
from specnet.spec.loading import load_spec

_LEAK_CODES = ("W001", "W002", "W003", "W024")
_KEEP = ' To use it, set role = "feature".'
_MANY_LEVELS = 100
_ROUNDS = 4
"""Setting one column aside can reveal the next fault, such as a second sum."""


def init(
    data: str | os.PathLike[str],
    targets: list[str],
    output: str | os.PathLike[str] | None = None,
    *,
    written_out: bool = False,
    reading: Reading | None = None,
    observer: Observer | None = None,
) -> Path:
    """Write a spec for a table, ready to train, and give its path.

    Parameters
    ----------
    data : path
        The table.
    targets : list of str
        The columns to predict.
    output : path, optional
        Where to write the spec; by default `<table>.toml` here.
    written_out : bool
        Write a plain network to edit, in place of `auto`.
    reading : Reading, optional
        How to read the file, where detection will not do.
    observer : Observer, optional
        Hears notices, warnings and progress. By default the first two are Python warnings.
    """
    observer, data = observer or Observer(), Path(data)
    path = Path(output or re.sub(r"[*?]", "", data.name.partition(".")[0] or "model") + ".toml")
    if path.exists():
        raise errors.CANNOT_WRITE.error(
            f"{path} already exists", "choose another name with -o, or delete it"
        )
    with open_table(data, reading) as cells:
        named = set(map(Names(cells.names).find, targets))
        table = type_table(cells, lambda name: Request(is_target=name in named))
    for notice in table.notices:
        observer.notice(notice)
    given = (reading or Reading()).model_dump(exclude_none=True)
    draft = Draft(
        table.detected | given, {name: {"role": "target"} for name in _find(targets, table)}
    )
    _settle_reading(draft, table, observer)
    # The table need not be read again while the draft only names the targets.
    is_plain = draft.data == given and all(x == {"role": "target"} for x in draft.columns.values())
    typed = table if is_plain else None
    del table
    for _ in range(_ROUNDS):
        compiled, typed = _compile(draft, data, typed), None
        if not _take_advice(draft, compiled, observer):
            break
    _settle_split(draft, compiled)
    for feature in compiled.plan.features:
        if feature.vocabulary and not feature.levels:
            draft.say(feature.name, "Its words are learned from.", type=feature.type)
        if written_out and len(feature.levels) > _MANY_LEVELS:
            embedding = {"type": "embedding", "min_count": 5}
            draft.say(feature.name, f"It has {len(feature.levels):,} levels.", encoding=embedding)
    text = spec_text(draft, _relative(data, path.parent), compiled.plan if written_out else None)
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    write_whole(path.parent / SCHEMA_FILE, json.dumps(installed_schema()))
    return path


def _find(targets: list[str], table: Table) -> list[str]:
    found = {wanted: Names(table.names).find(wanted) for wanted in targets}
    Problems(
        unknown_column(wanted, table.names, ()) for wanted, name in found.items() if not name
    ).raise_any()
    return [name for name in found.values() if name]


def _settle_reading(draft: Draft, table: Table, observer: Observer) -> None:
    names = Names(table.names)
    for column in table.columns:
        name, is_target = column.name, column.name in draft.columns
        if names.is_repeated(name) and not is_target:
            draft.say(name, "Several columns have this name.", role="ignore")
            continue
        remedies = remedies_for(column, is_target=is_target)
        for settings, says in remedies:
            draft.say(name, _sentence(says), **settings)
            observer.notice(says)
        if not remedies and column.format not in (None, dates.ISO):
            draft.columns.setdefault(name, {}).update(type=column.type.name, format=column.format)
    if table.row_count < 5:
        draft.split, draft.split_comments = {"test": 0}, ["Too few rows to set any aside."]


def _settle_split(draft: Draft, compiled: Compiled) -> None:
    splitting = compiled.prepared.splitting
    draft.split_comments.append(split_sentence(splitting.method, splitting.reason))
    if splitting.by and np.isnan(splitting.by.values).any():
        draft.split_comments.append("`method` is left out, since a written one allows no gaps.")
    else:
        keys = {"method", "by", "stratify", "group_duplicates"}
        draft.split |= splitting.split.model_dump(include=keys, exclude_defaults=True)


def _compile(draft: Draft, data: Path, typed: Table | None) -> Compiled:
    tree = {"data": draft.data, "columns": draft.columns, "split": draft.split}
    spec = load_spec(tree | {"model": {"preset": "fast"}}).spec
    if typed:
        table = completed(spec, typed, resolve_entries(spec, typed.names, Problems()))
    else:
        with open_table(data, spec.data) as cells:
            table = load_table(spec, cells)
    return compile_plan(prepare_or_raise(spec, table))


def _take_advice(draft: Draft, compiled: Compiled, observer: Observer) -> bool:
    """Apply the linter's remedies. Says whether any changed the draft."""
    features, changed = set(compiled.prepared.named("feature")), False
    for rule, finding in findings(compiled.prepared.spec, compiled.prepared):
        leaving = {name for name, settings in finding.remedy.items() if "role" in settings}
        if leaving - features:
            continue
        comment = _comment(rule, finding.message)
        if finding.remedy and features - leaving:
            features, changed = features - leaving, True
            for name, settings in finding.remedy.items():
                draft.say(name, comment + (_KEEP if name in leaving else ""), **settings)
        elif finding.at[0] == "columns":
            draft.say(str(finding.at[1]), f"{comment} {_sentence(finding.help)}")
        if rule.code in _LEAK_CODES:
            observer.notice(f"suspected leak: {finding.message}")
    return changed


def _comment(rule: Rule, message: str) -> str:
    return _sentence(f"suspected leak: {message}" if rule.code in _LEAK_CODES else message)


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def _relative(data: Path, folder: Path) -> str:
    """Relative if the two are near each other, so that they can move together."""
    try:
        relative = Path(os.path.relpath(data.parent.resolve() / data.name, folder.resolve()))
    except ValueError:  # They are on different drives.
        return data.absolute().as_posix()
    return (data.absolute() if relative.parts.count("..") > 2 else relative).as_posix()
