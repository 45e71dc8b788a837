"""Choosing a column's terms on its training texts, and weighing them in all of its texts."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from scipy import sparse

from specnet.encoding.text.alphabet import Alphabet, fit_alphabet
from specnet.encoding.text.terms import terms_of
from specnet.encoding.text.vectors import Terms, chunks
from specnet.records.arrays import Floats, Rows, thinned

_SAMPLE_CHARACTERS = 4_000_000
_SHORT_TEXT = 80
_SYLLABARY = 300
"""With more letters than this, each is a syllable or a word, as in Korean and Chinese."""


def fit_terms(texts: Sequence[str], authors: Rows, least: int, most: int) -> Terms:
    """The commonest terms among those that at least `least` different authors use.

    `authors` has a number for each text. One person's name in their many texts is still rare.
    """
    size = sum(map(len, texts)) / max(len(texts), 1)
    sample = thinned(np.arange(len(texts)), int(_SAMPLE_CHARACTERS / max(size, 1)) + 1)
    texts, authors = (
        [texts[at] for at in sample],
        np.unique(authors[sample], return_inverse=True)[1],
    )
    alphabet = fit_alphabet(texts, least)
    runs = _runs_for(texts, size, alphabet)
    keys, owners = _all_terms(texts, alphabet, runs)
    coded = pa.array(keys).dictionary_encode()
    different = coded.dictionary.to_numpy()
    uses = sparse.csr_array(
        (np.ones(len(keys), bool), (authors[owners], coded.indices.to_numpy())),
        (len(texts), len(different)),
    )
    counts = np.bincount(uses.indices, minlength=len(different))
    common = np.flatnonzero(counts >= least)
    kept = common[np.argsort(-counts[common], kind="stable")[:most]]
    kept = kept[np.argsort(different[kept])]
    rarities = 1 + np.log((1 + authors.max(initial=0)) / counts[kept])
    return Terms(alphabet, runs, different[kept], rarities.astype(np.float16).astype(float))


def weigh(terms: Terms, texts: Sequence[str]) -> tuple[sparse.csr_array, Floats]:
    """A row of TF-IDF weights for each text, and its length."""
    blocks, lengths = [], []
    for some in chunks(texts):
        found = terms_of(*terms.alphabet.characters(some), terms.alphabet.letters, terms.runs)
        owners, columns, weights, length = terms.weighed(*found, len(some))
        ends = np.searchsorted(owners, np.arange(len(some) + 1)).astype(np.int32)
        parts = weights.astype(np.float32), columns.astype(np.int32), ends
        blocks.append(sparse.csr_array(parts, (len(some), len(terms.keys))))
        lengths.append(length)
    return sparse.vstack(blocks, "csr"), np.concatenate(lengths)


def _runs_for(texts: Sequence[str], size: float, alphabet: Alphabet) -> tuple[int, ...]:
    """Long prose in short words needs no runs. Names, compounds and unspaced scripts do."""
    if alphabet.letters > _SYLLABARY:
        return 1, 2, 3
    is_plain = sum(len(text.encode(errors="replace")) for text in texts) < 1.05 * size * len(texts)
    is_spaced = size * len(texts) < 9 * sum(text.count(" ") + 1 for text in texts)
    return () if size >= _SHORT_TEXT and is_plain and is_spaced else (2, 3, 4)


def _all_terms(texts: Sequence[str], alphabet: Alphabet, runs: Sequence[int]) -> tuple[Rows, Rows]:
    keys, owners, start = [np.arange(0)], [np.arange(0)], 0
    for some in chunks(texts):
        found, own = terms_of(*alphabet.characters(some), alphabet.letters, runs)
        keys.append(found)
        owners.append(own + start)
        start += len(some)
    return np.concatenate(keys), np.concatenate(owners)
