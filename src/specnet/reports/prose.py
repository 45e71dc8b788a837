"""The sentences that the HTML and Markdown reports share."""

import re

from specnet.diagnostics.summaries import split_sentence
from specnet.diagnostics.wording import counted, joined, quoted
from specnet.records.report import CategoryFindings, Formula, Report, Verdict, Words, model_noun
from specnet.reports.cells import cell

STANDINGS = {"better": "worse", "unclear": "within the noise", "worse": "better"}
"""A baseline's outcome is the model's. This is the baseline's own, for its row of a table."""

EFFECTS = (
    "Each shows the mean prediction for a sample of rows, as one column is given each value and "
    "the others stay as they are. It is what the model does, and no proof of cause. Trust it "
    "least where there are few rows."
)

_SHOWN_TERMS = 200
_USERS_WORDS = {
    "gap": "missing value",
    "gaps": "missing values",
    "level": "category",
    "levels": "categories",
    "twin": "duplicate",
    "twins": "duplicates",
}
_QUOTE_OR_WORD = re.compile(r'"[^"]*"|`[^`]*`|\bis level\b|\w+')


def plain(message: str) -> str:
    """A message of the command's in users' words. What it quotes stays as it is."""
    return _QUOTE_OR_WORD.sub(lambda found: _USERS_WORDS.get(found[0], found[0]), message)


def noun(report: Report) -> str:
    return model_noun(report.blend, report.members)


def scores_note(report: Report, verdict: Verdict) -> str:
    """Why these scores may differ from the verdict's."""
    why = (
        "With smoothed labels or weighted classes, it differs from log_loss."
        if verdict.category
        else "It is usually on a rescaled target, and then not in the column's units."
    )
    notes, judging = [f"The loss is what training minimised. {why}"], report.judging
    if report.members > 1 and "validation" in report.metrics:
        notes.append(
            "A validation row is predicted only by what did not learn from it, and a test row by "
            f"the whole {noun(report)}."
        )
    if judging.duplicates or judging.sampled_from:
        notes.append(
            f"The verdict and the figures rest on {judging.rows:,} of the {judging.part} rows, "
            "and this table on them all."
        )
    return " ".join(notes)


def curves_note(report: Report) -> str:
    """Why the curves, and the time, differ from figures elsewhere."""
    single = f" They show single networks, not the {noun(report)}."
    return (
        "The curves need not end on the scores above. Their training values are taken while the "
        "weights still change, and their loss covers all targets, with any dropout, weights and "
        f"penalties.{single if report.members > 1 else ''} Fitting took "
        f"{report.training.seconds:.1f} s; the time that the command prints also counts starting "
        "up, reading the table and making this report."
    )


def split_story(report: Report) -> str:
    data = report.data
    rows = (
        f"{counted(data.parts.train, 'training row')} and "
        f"{counted(data.parts.validation, 'validation row')}"
    )
    whom = f"each of {report.members} networks about " if report.members > 1 else ""
    story = [
        split_sentence(data.split_method, data.split_reason),
        f"It gave {whom}{rows}, and set {counted(data.parts.test, 'test row')} aside.",
    ]
    if data.pooled and data.pooled != data.parts:
        story.append(
            f"The networks take turns, so in all they learned from {data.pooled.train:,} rows and "
            f"were validated on {data.pooled.validation:,}."
        )
    left_out = joined(f"{counted(count, 'row')} {why}" for why, count in data.left_out.items())
    story.append(f"Left out: {left_out}." if left_out else "No rows were left out.")
    return plain(" ".join(story))


def cutoffs_note(found: CategoryFindings) -> str:
    positives = found.cutoffs[0].caught + found.cutoffs[0].missed
    return (
        f"A row is called {quoted(found.positive)} if its chance is at least the cut-off. These "
        f"counts are of validation rows, {positives:,} of which are {quoted(found.positive)}, so "
        "choosing by them leaves the test scores honest."
    )


def weakest_segment(verdict: Verdict) -> str:
    weak = [one for one in verdict.segments if one.is_weak]
    if not weak:
        return "No segment shown is weaker than the other rows by more than chance could explain."
    one = max(weak, key=lambda one: one.score or 0)
    return (
        f"The weakest segment is where {quoted(one.column)} is {one.name}. On its "
        f"{counted(one.rows, 'row')} {verdict.metric} is {cell(one.score)}, against "
        f"{cell(verdict.score)} on all."
    )


def segments_note(report: Report, verdict: Verdict) -> str:
    bias = "" if verdict.category else " Bias is the mean of predicted minus true."
    return (
        f"On {report.judging.part} rows. A segment is marked weak only if its error exceeds the "
        "other rows' beyond the noise, allowing for how many were compared. Small ones can hide "
        f"a weakness, and a weak one may be harder for any model.{bias}"
    )


def words_title(words: Words) -> str:
    subject = words.target if words.label is None else f"{words.target} = {words.label}"
    return f"The words in {words.column} that weigh most for {subject}"


def formula_text(formula: Formula) -> str:
    terms = [
        f"{'−' if weight < 0 else '+'} {abs(weight):.6g} × {term.replace(' (gap)', ' (missing)')}"
        for term, weight in formula.terms.items()
    ]
    more = [f"and {len(terms) - _SHOWN_TERMS:,} more terms"] if len(terms) > _SHOWN_TERMS else []
    first = f"{formula.subject} = {formula.intercept:.6g}"
    return "\n    ".join([first, *terms[:_SHOWN_TERMS], *more])
