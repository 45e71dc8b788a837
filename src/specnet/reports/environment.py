"""The Jinja set-up and the wording that the built-in formats share."""

from itertools import zip_longest
from typing import Any

import jinja2

from specnet.diagnostics.wording import (
    blend_sentences,
    counted,
    figure,
    refit_sentence,
    shortened,
    split_sentence,
)
from specnet.records.report import Formula, Report, Words

MOST_TARGETS = 8
"""Targets beyond these get a verdict and scores, but no figures."""

_LONGEST_CELL = 60
_SHOWN_TERMS = 200
_OVERFIT_RISE = 0.05


def cell(value: Any) -> str:
    if value is None or isinstance(value, float):
        return figure(value)
    return shortened(str(value), _LONGEST_CELL)


def exact(value: Any) -> str:
    """A value from the table, which should look as it does there."""
    return f"{value:.7g}" if isinstance(value, float) else cell(value)


def formula_lines(formula: Formula) -> list[str]:
    terms = [
        f"{'−' if weight < 0 else '+'} {abs(weight):.6g} × {term}"
        for term, weight in formula.terms.items()
    ]
    more = [f"and {len(terms) - _SHOWN_TERMS:,} more terms"] if len(terms) > _SHOWN_TERMS else []
    return [
        f"{formula.subject} = {formula.intercept:.6g}",
        *(f"    {x}" for x in terms[:_SHOWN_TERMS] + more),
    ]


def words_title(words: Words) -> str:
    subject = words.target if words.label is None else f"{words.target} = {words.label}"
    return f"The words in {words.column} that weigh most for {subject}"


def word_pairs(words: Words) -> list[Any]:
    return list(zip_longest(words.raising, words.lowering, fillvalue=("", "")))


def training_story(report: Report) -> list[str]:
    """Why training stopped, which weights were kept, and whether it overfitted."""
    training, history = report.training, report.history
    epochs = counted(training.epochs, "epoch")
    stopped = {
        "epochs": f"Training ran for all of its {epochs}.",
        "early_stopping": f"Training stopped after {epochs}, when {training.monitor} no "
        "longer improved.",
        "time_limit": f"Training stopped after {epochs}, at its time limit.",
    }[training.stopped_by]
    kept = "its weights were kept" if training.kept_best else "the last epoch's weights were kept"
    story = [
        stopped,
        f"The best epoch by {training.monitor} was {training.best_epoch}, and {kept}.",
    ]
    if report.members > 1:
        story.append(
            f"Curves are the mean of {report.members} members, and the best epoch is their median."
        )
    losses = [loss for record in history if (loss := record.get("val_loss")) is not None]
    if not losses:
        return [*story, "Without validation rows, overfitting cannot be seen."]
    lowest, tail = min(losses), losses[-max(1, len(losses) // 10) :]
    rise = (min(tail) - lowest) / (abs(lowest) or 1)
    at = losses.index(lowest)
    if rise > _OVERFIT_RISE and (history[-1]["loss"] or 0) < (history[at]["loss"] or 0):
        advice = (
            " The best epoch was kept."
            if training.kept_best
            else " Add early stopping, or train for fewer epochs."
        )
        sign = (
            f"Overfitting: after epoch {at + 1}, validation loss rose by {rise:.0%} while "
            f"training loss fell.{advice}"
        )
    elif rise > _OVERFIT_RISE:
        sign = (
            f"Unstable: after epoch {at + 1}, both training and validation loss rose. Try a lower "
            "learning rate."
        )
    elif at >= 0.95 * (len(losses) - 1) and training.stopped_by != "early_stopping":
        sign = "No sign of overfitting: validation loss was still at its lowest at the end."
    else:
        sign = "No clear sign of overfitting: validation loss ended near its lowest."
    return [*story, sign]


def environment(**options: Any) -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.PackageLoader("specnet.reports"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **options,
    )
    made.filters |= {"cell": cell, "exact": exact, "counted": counted, "shortened": shortened}
    made.filters["percent"] = lambda share: f"{share:.1%}".replace(".0%", "%")
    made.globals |= {
        "formula_lines": formula_lines,
        "blend_sentences": blend_sentences,
        "refit_sentence": refit_sentence,
        "split_sentence": split_sentence,
        "training_story": training_story,
        "words_title": words_title,
        "word_pairs": word_pairs,
        "MOST_TARGETS": MOST_TARGETS,
    }
    return made
