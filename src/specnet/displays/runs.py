"""A run at a glance: its warnings, its verdicts, and the figures to look at first."""

from collections.abc import Iterator

from specnet.diagnostics.summaries import blend_sentences, refit_sentence
from specnet.displays.elements import Elements, Plot
from specnet.displays.scores import score_grids
from specnet.records.report import MOST_TARGETS, Report, Verdict
from specnet.reports import charts, tables
from specnet.reports.training_story import training_story


def run_elements(report: Report) -> Elements:
    yield from report.diagnostics  # First, since a leak voids every score below it.
    for verdict in report.verdicts:
        yield f"{verdict.headline} {verdict.comparison}"
        rows = {part: scores[verdict.target] for part, scores in report.metrics.items()}
        rows |= {
            f"{one.name} ({report.judging.part})": one.metrics
            for one in report.baselines
            if one.target == verdict.target
        }
        by_target = {label: {verdict.target: scores} for label, scores in rows.items()}
        yield from score_grids(by_target, marked=[report.judging.part])
    yield from blend_sentences(report.blend)
    if refitted_on := report.training.refitted_on:
        yield refit_sentence(refitted_on)
    yield " ".join(training_story(report))
    curves = charts.learning_curves(report.history, "loss", report.training.best_epoch)
    yield Plot(curves, "Learning curves", "epoch", "loss")
    for verdict in report.verdicts[:MOST_TARGETS]:
        yield from _verdict_plots(verdict)
    if search := report.search:
        yield Plot(charts.trial_scores(search), "Trials", "trial", search.metric)
        yield f"Trial {search.best} won, by {search.metric} on validation rows."
        yield tables.trials(search)


def _verdict_plots(verdict: Verdict) -> Iterator[Plot]:
    if verdict.number:
        chart = charts.predicted_against_true(verdict.number)
        yield Plot(chart, f"{verdict.target}: predicted against true", "true", "predicted")
    if verdict.category and verdict.category.roc:
        chart = charts.unit_curves(verdict.category.roc, diagonal=True)
        yield Plot(chart, f"{verdict.target}: ROC", "false positive rate", "true positive rate")
