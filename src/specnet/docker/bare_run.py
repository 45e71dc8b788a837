"""A copy of a run that answers as the run does, and holds none of its table's rows."""

import shutil
from pathlib import Path

from specnet.records.plan import Plan
from specnet.records.report import (
    CategoryFindings,
    ColumnSummary,
    Curve,
    DataSummary,
    Pairs,
    Report,
    Verdict,
)
from specnet.reports.redaction import redacted
from specnet.runs import layout
from specnet.runs.manifest import FORMAT, Manifest, finish, read_findings, verified


def copy_bare(source: Path, manifest: Manifest, folder: Path) -> None:
    findings = _scores_only(read_findings(source, manifest), manifest.plan)
    folder.mkdir()
    shutil.copyfile(verified(source, manifest, layout.ONNX_MODEL), folder / layout.ONNX_MODEL)
    (folder / layout.FINDINGS).write_text(findings.model_dump_json(), encoding="utf-8")
    current = manifest.model_copy(update={"format": FORMAT})
    finish(folder, current, (layout.ONNX_MODEL, layout.FINDINGS))


def _scores_only(report: Report, plan: Plan) -> Report:
    """What the form, `evaluate` and `drift` read. Fields are named, so a new one stays behind."""
    features = {feature.name for feature in plan.features}
    bare = Report(
        name=report.name,
        spec="",
        settings={},
        metrics=report.metrics,
        history=[],
        training=report.training,
        judging=report.judging,
        verdicts=list(map(_verdict, report.verdicts)),
        baselines=report.baselines,
        importance=[],
        predictions=[],
        columns=[
            ColumnSummary(**one.model_dump(include={"name", "type", "count", "missing", "levels"}))
            for one in report.columns
            if one.name in features
        ],
        data=DataSummary(
            **report.data.model_dump(include={"rows", "split_method", "parts"}),
            source="",
            left_out={},
            unused=[],
            first_rows=[],
            pairs=Pairs(columns={}, classes=None, labels=[]),
        ),
        layers=[],
        members=report.members,
        parameters=report.parameters,
        diagnostics=[],
        notices=[],
        provenance=report.provenance,
    )
    return redacted(bare, plan)


def _verdict(verdict: Verdict) -> Verdict:
    scores = {"target", "metric", "score", "low", "high", "metrics", "beats_baselines"}
    category = verdict.category and CategoryFindings(
        **verdict.category.model_dump(include={"classes", "positive", "threshold"}),
        confusion_labels=[],
        confusion=[],
        roc=[],
        precision_recall=[],
        reliability=Curve(label="", x=[], y=[]),
    )
    return Verdict(
        **verdict.model_dump(include=scores | {"headline", "comparison"}),
        worst=[],
        number=None,
        category=category,
        formula=None,
    )
