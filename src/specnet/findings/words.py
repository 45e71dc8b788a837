"""The words that weigh most in a text column, by the regression that scores it."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from specnet.compiler.learned import answers
from specnet.compiler.planning import Compiled
from specnet.encoding.text.alphabet import folded, is_letter
from specnet.encoding.text.vectors import Vectoriser
from specnet.parsing.words import split_unspaced
from specnet.records.arrays import thinned
from specnet.records.report import Importance, Words

_MOST_TEXTS, _MOST_CHARACTERS, _CANDIDATES = 3_000, 300_000, 2_000
_FEWEST_TEXTS, _SHOWN, _MOST_LABELS = 10, 8, 10


def weightiest_words(compiled: Compiled, importance: Sequence[Importance]) -> list[Words]:
    """The most important column first. One that the model does not rely on has only noise."""
    ranks = {(x.column, x.target): at for at, x in enumerate(importance) if x.increase > 0}
    relied_on = (one for one in _words(compiled) if (one.column, one.target) in ranks)
    return sorted(relied_on, key=lambda one: ranks[one.column, one.target])


def _words(compiled: Compiled) -> Iterator[Words]:
    plan, prepared = compiled.plan, compiled.prepared
    scored = [(target, code) for target in plan.targets for _, code in answers(target)]
    for feature in plan.features:
        if not feature.vocabulary:
            continue
        from specnet.encoding.text.counting import weigh  # Only text needs SciPy.

        column, vectoriser = prepared.table[feature.name], Vectoriser.of(feature.vocabulary)
        codes = np.unique(column.observed(prepared.parts.train)).astype(np.intp)
        counts = _common_words([column.levels[code] for code in thinned(codes, _MOST_TEXTS)])
        words = [word for word in counts if vectoriser.terms.knows(word)]
        if not words:
            continue
        weights, lengths = weigh(vectoriser.terms, words)
        kernel = vectoriser.table[:, : min(feature.vocabulary.scores, _MOST_LABELS)].astype(float)
        # What a word adds wherever it stands, and more for one that stands in many texts.
        effects = (weights @ kernel) * (np.expm1(lengths) * np.sqrt([counts[x] for x in words]))[
            :, None
        ]
        for (target, code), effect in zip(scored, effects.T, strict=False):
            shares = (effect / (np.abs(effect).max() or 1)).round(3).tolist()
            ranked = sorted(zip(words, shares, strict=True), key=lambda pair: pair[1])
            yield Words(
                column=feature.name,
                target=target.name,
                label=None if code is None else target.levels[code],
                raising=[pair for pair in ranked[: -_SHOWN - 1 : -1] if pair[1] > 0],
                lowering=[pair for pair in ranked[:_SHOWN] if pair[1] < 0],
            )


def _common_words(texts: Sequence[str]) -> dict[str, int]:
    """How many of the texts each word is in."""
    each = max(200, _MOST_CHARACTERS // max(len(texts), 1))
    texts = [text[:each] for text in texts]
    plain = {
        ord(one): folded(one) if is_letter(folded(one)) else " " for one in set("".join(texts))
    }
    counts = Counter(
        itertools.chain.from_iterable(
            dict.fromkeys(split_unspaced(text.translate(plain).split())) for text in texts
        )
    )
    return {word: n for word, n in counts.most_common(_CANDIDATES) if n >= _FEWEST_TEXTS}
