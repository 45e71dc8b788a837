"""Fitting the text features just before training, all in one ridge regression on the targets.

No row's scores have seen its own answer, and none that a member learns from has seen the answer of
a validation row. New rows get the regression on all the training rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from specnet.columns.table import Column
from specnet.compiler.learned import INNER_FOLDS, answers_of
from specnet.compiler.planning import Compiled
from specnet.compiler.prepare.prepared import Prepared
from specnet.compiler.text_vectors import TextVectors
from specnet.encoding.text.counting import fit_terms, weigh
from specnet.encoding.text.projections import ridges, topics
from specnet.encoding.text.vectors import Terms, Vectoriser
from specnet.records.arrays import Floats, Fold, Matrix, Rows, thinned
from specnet.records.plan import Feature, Vocabulary

_MOST_CELLS = 30_000_000
"""Rows times folds times answers in the regression."""

_TOPIC_SPREAD, _LENGTH_SPREAD = 0.3, 0.5
_COVARIATE = 0.6
_MOST_COVARIATES = 100
_LEVEL_ROWS, _NUMBER_ROWS = 300, 1000
"""A covariate in more rows is scaled down, since it would slow the solver."""


@dataclass(frozen=True)
class _Counted:
    """A column's different texts, and after them the blank."""

    terms: Terms
    weights: sparse.csr_array
    lengths: Floats
    codes: Rows
    """The text of each training row."""


def fit_texts(compiled: Compiled) -> Compiled:
    plan, prepared = compiled.plan, compiled.prepared
    texts = [(f.name, f.vocabulary) for f in plan.features if f.vocabulary]
    if prepared.earlier:
        return replace(
            compiled, texts={name: _as_fitted(prepared.table[name], x) for name, x in texts}
        )
    rows = prepared.parts.train
    counted = [_count(prepared, prepared.table[name], one, rows) for name, one in texts]
    scores = _scores(compiled, counted, rows, texts[0][1].scores)
    fitted, vectors = {}, {}
    for (name, vocabulary), one, (kernel, out_of_fold) in zip(texts, counted, scores, strict=True):
        vectoriser, by_text = _vectoriser(one, kernel, vocabulary.topics)
        fitted[name] = vocabulary.model_copy(update={"arrays": vectoriser.arrays})
        vectors[name] = TextVectors(by_text, rows, out_of_fold)
    features = tuple(_with(feature, fitted) for feature in plan.features)
    return replace(compiled, plan=plan.model_copy(update={"features": features}), texts=vectors)


def _as_fitted(column: Column, vocabulary: Vocabulary) -> TextVectors:
    """By an earlier run's vocabulary, which has seen none of these rows' answers."""
    by_text = Vectoriser.of(vocabulary)([*column.levels, ""]).astype(np.float32)
    return TextVectors(by_text, np.arange(0), by_text[:0])


def _with(feature: Feature, fitted: Mapping[str, Vocabulary]) -> Feature:
    return feature.model_copy(update={"vocabulary": fitted.get(feature.name)})


def _count(prepared: Prepared, column: Column, vocabulary: Vocabulary, rows: Rows) -> _Counted:
    codes = column.codes(rows)
    known = rows[codes >= 0]
    # A category's levels are stored anyway, so each of its rows may count.
    authors = known if column.type.keeps_levels else codes[codes >= 0]
    if (groups := prepared.splitting.subjects(known)) is not None and not column.type.keeps_levels:
        firsts = np.unique(authors, return_index=True)[1]
        known, authors = known[firsts], groups[firsts].astype(np.intp)
    texts = [column.levels[code] for code in column.codes(known).tolist()]
    terms = fit_terms(texts, authors, vocabulary.min_count, vocabulary.max_terms)
    return _Counted(terms, *weigh(terms, [*column.levels, ""]), codes % (len(column.levels) + 1))


def _scores(
    compiled: Compiled, counted: Sequence[_Counted], rows: Rows, width: int
) -> list[tuple[Matrix, Matrix]]:
    """For each column, its terms' coefficients, and what they add for each row out of fold."""
    prepared = compiled.prepared
    at = thinned(np.arange(len(rows)), _MOST_CELLS // (width * (INNER_FOLDS + 2)))
    answers, weights = answers_of(compiled.plan, prepared, rows[at])
    blocks = [one.weights[one.codes[at]] for one in counted]
    x = sparse.hstack([*blocks, *_covariates(prepared, rows[at])], "csr", np.float32)
    y = answers[:, :width] - answers[:, :width].mean(axis=0)
    folds = _folds(prepared, rows[at])
    everything = Fold(np.arange(len(at)), np.arange(0))
    weights = weights / (weights.mean() or 1)
    spread = np.sqrt(np.mean(y**2)) or 1
    coefficients = ridges(x, y / spread, weights, [*folds, everything])
    kernels = np.split(coefficients, np.cumsum([block.shape[1] for block in blocks]))
    found = []
    for one, block, kernel in zip(counted, blocks, kernels, strict=False):
        # A row that a long table's sample left out may take any fold's scores.
        scores = np.zeros((len(rows), width), np.float32)
        others = np.setdiff1d(np.arange(len(rows)), at)
        for number, fold in enumerate(folds):
            asked = np.concatenate([at[fold.validation], others[number :: len(folds)]])
            usual = block[fold.train].mean(axis=0) @ kernel[:, number]
            scores[asked] = one.weights[one.codes[asked]] @ kernel[:, number] - usual
        found.append((kernel[:, -1], scores))
    return found


def _folds(prepared: Prepared, rows: Rows) -> list[Fold]:
    """Turns among the rows on which no member validates, and then those on which one does."""
    is_held = np.isin(rows, prepared.parts.validation)
    if is_held.mean() > 0.5:  # So many members take turns that too few rows would be left.
        is_held[:] = False
    free = np.flatnonzero(~is_held)
    folds = prepared.splitting.inner_folds(rows[free], INNER_FOLDS)
    held = [Fold(free, np.flatnonzero(is_held))] if is_held.any() else []
    return [Fold(free[fold.train], free[fold.validation]) for fold in folds] + held


def _covariates(prepared: Prepared, rows: Rows) -> list[sparse.csr_array]:
    """The other features, so that words get no credit for what those already say."""
    blocks = []
    for column in prepared.columns("feature")[:_MOST_COVARIATES]:
        if column.type.keeps_levels:
            codes, size = column.codes(rows) + 1, len(column.levels) + 1
            flags = _COVARIATE / np.sqrt(1 + np.bincount(codes)[codes] / _LEVEL_ROWS)
            ends = np.arange(len(rows) + 1)
            blocks.append(sparse.csr_array((flags, codes, ends), (len(rows), size)))
        elif not column.type.has_levels and (known := np.sort(column.observed(rows))).size:
            values = column.values[rows]
            ranks = (known.searchsorted(values) + known.searchsorted(values, "right")) / len(known)
            ranks = np.where(np.isnan(values), 0, ranks - 1)
            scale = _COVARIATE * min(1, np.sqrt(_NUMBER_ROWS / len(rows)))
            blocks.append(sparse.csr_array(ranks[:, None] * scale))
    return blocks


def _vectoriser(counted: _Counted, kernel: Matrix, count: int) -> tuple[Vectoriser, Matrix]:
    """With its vector for each of the column's texts. Over the training rows, their mean is 0."""
    codes, width = counted.codes, kernel.shape[1]
    axes = topics(counted.weights[thinned(codes, 10_000)], count)
    sample = counted.weights[thinned(codes, 2_000)] @ axes
    axes *= _TOPIC_SPREAD / (np.sqrt(sample.var(axis=0).sum() / max(count, 1)) or 1)
    table = np.hstack([kernel, np.zeros((len(kernel), 1)), axes]).clip(-6e4, 6e4).astype(np.float16)
    by_length = np.zeros(table.shape[1])
    by_length[width] = _LENGTH_SPREAD / max(counted.lengths[codes].std(), 0.1)
    by_text = counted.weights @ table.astype(np.float32)
    by_text[:, width] = counted.lengths * by_length[width]
    offsets = -(np.bincount(codes, minlength=len(by_text)) / len(codes)) @ by_text
    by_text += offsets
    return Vectoriser(counted.terms, table, by_length, offsets), by_text
