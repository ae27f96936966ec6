"""A method's scores for known texts that it has not seen: by its candidates (hits), and by strangers (misses)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.base import clone

from dtgrams.document import Document
from dtgrams.features.segments import (
    LONG_SEGMENT_CHARS,
    evenly_spaced,
    excerpt,
    number_keys,
    segment_texts,
    split_evenly,
    work_of,
)
from dtgrams.methods.base import Attributor
from dtgrams.progress import progress

FOLDS = 5
# Texts are tested whole, in pieces if they are long, and as excerpts of each length that is shorter.
LENGTHS = (250, 700, 2_000)
# These bound the cost, however many candidates there are.
MOST_CANDIDATES, MOST_TEXTS, MOST_TESTED = 30, 600, 60
STRANGER_LABEL = -1


class HeldOut(NamedTuple):
    """Texts of about one length.

    Attributes:
        scores: A row for each text. A candidate who was left out has minus infinity.
        authors: Each text's column, or `STRANGER_LABEL` if its author was left out.
        is_fair: False where another piece of the text's work was among the known texts.
    """

    length: float
    scores: np.ndarray
    authors: np.ndarray
    is_fair: np.ndarray


def held_out(method: Attributor, documents: Sequence[Document], labels: np.ndarray) -> list[HeldOut]:
    """Each fold leaves out a fifth of every candidate's works, and a fifth of the candidates. Shortest texts first."""
    columns = evenly_spaced(labels.max() + 1, MOST_CANDIDATES)
    texts, authors, folds, is_fair = _folded(documents, labels, columns)
    count, typical = len(columns), np.median([len(text.text) for text in segment_texts(texts, LONG_SEGMENT_CHARS)[0]])
    lengths = [length for length in LENGTHS if 1.4 * length < typical]
    rows: list[list[tuple[np.ndarray, ...]]] = [[] for _ in range(len(lengths) + 1)]
    for fold in progress(range(FOLDS), "calibrate", "fold"):
        is_stranger = (authors % FOLDS == fold) & (count >= FOLDS)
        trained = ~is_stranger & (folds != fold)
        if trained.all():
            continue
        model = clone(method).fit([texts[at] for at in np.flatnonzero(trained)], authors[trained])
        for kind in (np.flatnonzero(is_stranger), np.flatnonzero(~is_stranger & ~trained)):
            if not len(kind):
                continue
            parts, owners = segment_texts([texts[at] for at in kind], LONG_SEGMENT_CHARS)
            chosen = evenly_spaced(len(parts), MOST_TESTED)
            whole, source = [parts[at] for at in chosen], kind[owners[chosen]]
            truth = np.where(is_stranger[source], STRANGER_LABEL, columns[authors[source]])
            for found, tested in zip(rows, (*([excerpt(x, n) for x in whole] for n in lengths), whole), strict=True):
                scores = np.full((len(tested), labels.max() + 1), -np.inf)
                scores[:, columns[model.classes_]] = model.scores(tested)
                found.append((scores, truth, is_fair[source] | is_stranger[source]))
    return [
        HeldOut(length, *map(np.concatenate, zip(*found, strict=True)))
        for length, found in zip((*lengths, typical), rows, strict=True)
        if found
    ]


def _folded(
    documents: Sequence[Document], labels: np.ndarray, candidates: np.ndarray
) -> tuple[list[Document], np.ndarray, np.ndarray, np.ndarray]:
    """A sample of these candidates' texts, with each one's place among them, its fold, and `is_fair`.

    Folds are runs of neighbouring works, which often share a topic and would flatter each other if parted.
    """
    texts: list[Document] = []
    folds: list[int] = []
    authors, is_fair = [], []
    for author, label in enumerate(candidates):
        own = [documents[at] for at in np.flatnonzero(labels == label).tolist()]
        own = [own[at] for at in evenly_spaced(len(own), MOST_TEXTS // len(candidates))]
        own = own if len(own) > 1 else split_evenly(own[0], 2)
        works = number_keys(list(map(work_of, own)))
        has_several = works.max() > 0
        units = works if has_several else np.arange(len(own))
        texts += own
        authors += [author] * len(own)
        is_fair += [has_several] * len(own)
        # An author with a single sentence is in every fold's training texts.
        folds += ((units * FOLDS // (units.max() + 1) + author + 1) % FOLDS).tolist() if len(own) > 1 else [-1]
    return texts, np.array(authors), np.array(folds), np.array(is_fair)
