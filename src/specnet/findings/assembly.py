"""Assembling a trained model's Report."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from specnet.columns.profile import shown_row, summarise
from specnet.compiler.planning import Compiled
from specnet.findings.description import layers_of, shares_of
from specnet.findings.effects import effects
from specnet.findings.verdicts import Evaluator
from specnet.findings.words import weightiest_words
from specnet.pipeline.compilation import Compilation
from specnet.pipeline.model import Model
from specnet.records.arrays import thinned
from specnet.records.outcome import Metrics, Provenance
from specnet.records.plan import RowCounts
from specnet.records.report import ColumnSummary, DataSummary, Importance, Pairs, Report, Search
from specnet.reports.redaction import redacted
from specnet.spec.loading import to_toml
from specnet.spec.tree import settings

_PREDICTED_ROWS, _PREDICTED_CELLS = 5_000, 100_000
_LEVELS = 10
_FIRST_ROWS, _FIRST_COLUMNS = 5, 60
_PAIR_COLUMNS, _PAIR_ROWS = 4, 400


def build_report(
    compilation: Compilation,
    model: Model,
    evaluator: Evaluator,
    predictions: pa.RecordBatch,
    metrics: Metrics,
    provenance: Provenance,
    search: Search | None,
) -> Report:
    compiled, tree = compilation.compiled, compilation.loaded.shareable_tree
    importance = evaluator.importance(model)
    columns, data = _columns(compiled), _data(compiled, importance)
    judging, verdicts, baselines = evaluator.verdicts(model, importance)
    most = min(_PREDICTED_ROWS, _PREDICTED_CELLS // predictions.num_columns)
    report = Report(
        name=compiled.plan.name,
        spec=to_toml(tree),
        settings=settings(tree),
        metrics=metrics,
        history=model.fitted.history,
        training=model.fitted.training,
        judging=judging,
        verdicts=verdicts,
        baselines=baselines,
        importance=importance,
        effects=effects(model, importance, evaluator.rows),
        words=weightiest_words(compiled, importance),
        predictions=predictions.take(thinned(np.arange(len(predictions)), most)).to_pylist(),
        columns=columns,
        data=data,
        layers=layers_of(compiled.plan),
        members=len(compiled.plan.members),
        blend=shares_of(model.compiled.plan),
        parameters=compiled.plan.parameters,
        diagnostics=[
            replace(one, key=None, file=one.file and Path(one.file).name)
            for one in compilation.warnings
        ],
        notices=compilation.notices,
        provenance=provenance,
        search=search,
    )
    return redacted(report, compiled.plan)


def _columns(compiled: Compiled) -> list[ColumnSummary]:
    plan, prepared = compiled.plan, compiled.prepared
    encodings = {column.name: column.encoding for column in (*plan.targets, *plan.features)}
    return [
        summarise(prepared.whole_table[column.name], _LEVELS).model_copy(
            update={"role": role, "encoding": encodings.get(column.name)}
        )
        for role in ("target", "feature", "weight")
        for column in prepared.columns(role)
    ]


def _data(compiled: Compiled, importance: list[Importance]) -> DataSummary:
    plan, prepared, table = compiled.plan, compiled.prepared, compiled.prepared.table
    parts, head = (
        prepared.parts,
        prepared.whole_table.at(np.arange(min(_FIRST_ROWS, table.row_count))),
    )
    names = [name for role in ("id", "target", "feature") for name in prepared.named(role)]
    return DataSummary(
        source=table.label,
        rows=prepared.whole_table.row_count,
        split_method=plan.split_method,
        split_reason=plan.split_reason,
        parts=plan.rows,
        pooled=RowCounts(
            train=prepared.count(parts.train),
            validation=prepared.count(parts.validation),
            test=prepared.count(parts.test),
        ),
        left_out=plan.left_out,
        unused=prepared.named("ignore"),
        first_rows=[shown_row(head, names[:_FIRST_COLUMNS], row) for row in range(head.row_count)],
        pairs=_pairs(compiled, importance),
    )


def _pairs(compiled: Compiled, importance: list[Importance]) -> Pairs:
    table, target = compiled.prepared.table, compiled.plan.targets[0]
    rows = thinned(compiled.prepared.parts.train, _PAIR_ROWS)
    leading = dict.fromkeys([target.name, *(one.column for one in importance)])
    numbers = [
        name for name in leading if table[name].type.is_amount and table[name].observed(rows).size
    ]
    is_coloured = 0 < len(target.levels) <= 6
    return Pairs(
        columns={
            name: [None if np.isnan(x) else x for x in table[name].values[rows].tolist()]
            for name in numbers[:_PAIR_COLUMNS]
        },
        classes=compiled.values(target, rows).astype(int).tolist() if is_coloured else None,
        labels=list(target.levels) if is_coloured else [],
    )
