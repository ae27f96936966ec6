"""Attribution within one language, by a blend of several kinds of n-gram and Cosine Delta.

This module prepares the known texts and divides the candidates into cohorts. A cohort is a group of candidates who are
fitted together, and `cohort.py` has the model for one. Unless there are very many texts, all are in a single cohort.
"""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from dtgrams.document import Document
from dtgrams.features.segments import LONG_SEGMENT_CHARS, evenly_spaced, join_texts, split_evenly
from dtgrams.features.vectors.ids import sum_vectors
from dtgrams.methods.base import Attributor, group_by_label
from dtgrams.methods.classifiers.cohort import Cohort
from dtgrams.methods.reasons import Reason, strongest_reasons
from dtgrams.progress import progress

# The cost of a fit grows with the square of its texts, so a cohort has about this many texts.
COHORT_TEXTS = 700
# Each cohort is also fitted against negative examples, which are texts from the other cohorts. Otherwise the scores of
# different cohorts could not be compared.
MAX_NEGATIVE_EXAMPLES = 400
# If a candidate has more texts than this, neighbouring ones are joined.
MAX_TEXTS_PER_CANDIDATE = 200
# Joining a candidate's short texts leaves them at least this many texts.
MIN_TEXTS_AFTER_JOINING = 3
# A fit holds texts out to normalise the scores. With fewer candidates than this, holding out a candidate's only text
# would leave too little to train on, so the texts are halved first.
MIN_CANDIDATES_FOR_SINGLE_TEXTS = 4


class BlendClassifier(Attributor):
    """Attributes texts within one language, by ridge regression on standardised n-gram frequencies.

    It blends character n-grams, word n-grams, and character n-grams of the text with all but its commonest words
    masked. Cosine Delta, which compares z-scores of the most frequent words, is added where held-out texts show that it
    helps. Each candidate's scores are normalised, so that having more known text is no advantage. It needs no parser.

    Args:
        c: The inverse of the ridge penalty. A smaller value regularises more.

    Attributes:
        classes_: The candidates' names, sorted.
        cohorts_: The fitted model of each group of candidates. There are several only beyond 1,100 known texts.
        cohort_of_: The index in `cohorts_` of each candidate's group.

    Examples:
        >>> known = ["so, so, so it goes", "Well! It goes!"]
        >>> dtgrams.BlendClassifier().fit(known, ["ann", "bob"]).predict(["so, it goes"]).tolist()
        ['ann']
    """

    SEGMENT_CHARS = LONG_SEGMENT_CHARS

    def __init__(self, c: float = 10.0) -> None:
        self.c = c

    def _fit(self, documents: list[Document], labels: np.ndarray) -> None:
        texts_by_candidate = _join_short_texts(group_by_label(documents, labels))
        has_single_text = any(len(texts) == 1 for texts in texts_by_candidate)
        if has_single_text and len(texts_by_candidate) < MIN_CANDIDATES_FOR_SINGLE_TEXTS:
            # Everyone's texts are halved, to keep their lengths alike.
            texts_by_candidate = [_halve_texts(texts) for texts in texts_by_candidate]

        cumulative_texts = np.cumsum([len(texts) for texts in texts_by_candidate])
        total_texts = cumulative_texts[-1]
        cohort_count = 1
        if total_texts > COHORT_TEXTS + MAX_NEGATIVE_EXAMPLES:
            cohort_count = math.ceil(total_texts / COHORT_TEXTS)
        # Cut the list of all texts into equal parts. A candidate's cohort is the part that has their last text.
        self.cohort_of_ = (cumulative_texts - 1) * cohort_count // total_texts

        self.cohorts_ = []
        for cohort in progress(range(cohort_count), "learn", "cohort"):
            members = [texts_by_candidate[label] for label in np.flatnonzero(self.cohort_of_ == cohort)]
            outsiders = [texts_by_candidate[label] for label in np.flatnonzero(self.cohort_of_ != cohort)]
            self.cohorts_.append(Cohort(members, _sample_negative_examples(outsiders), penalty=1 / self.c))

    def _scores(self, documents: list[Document]) -> np.ndarray:
        return np.hstack([cohort.scores(documents) for cohort in self.cohorts_])

    def _reasons(self, documents: list[Document], first: int, second: int) -> Iterator[Reason]:
        signs = np.zeros(len(self.cohort_of_))
        signs[first] = 1
        signs[second] = -1
        # The two candidates may be in different cohorts, and then each cohort gives a part of a gram's contribution.
        contributions_by_block = defaultdict(list)
        for cohort in sorted({self.cohort_of_[first], self.cohort_of_[second]}):
            member_signs = signs[self.cohort_of_ == cohort]
            for block, contributions in self.cohorts_[cohort].contributions(documents, member_signs):
                contributions_by_block[block].append(contributions)
        for block, vectors in contributions_by_block.items():
            total = sum_vectors(vectors) if len(vectors) > 1 else vectors[0]
            yield from strongest_reasons(block, total)


def _join_short_texts(texts_by_candidate: list[list[Document]]) -> list[list[Document]]:
    """Join a candidate's neighbouring texts if they are much shorter than another candidate's, or are too many."""
    median_lengths = [np.median([len(text.text) for text in texts]) for texts in texts_by_candidate]
    total_lengths = [sum(len(text.text) for text in texts) for texts in texts_by_candidate]
    # `MAX_TEXTS_PER_CANDIDATE` alone may make the joined texts of the candidate with the most text this long.
    length_from_limit = min(LONG_SEGMENT_CHARS, max(total_lengths) / MAX_TEXTS_PER_CANDIDATE)
    target_length = max(*median_lengths, length_from_limit, 1)

    joined_by_candidate = []
    for texts, median_length, total_length in zip(texts_by_candidate, median_lengths, total_lengths, strict=True):
        count = min(len(texts), MAX_TEXTS_PER_CANDIDATE)
        if median_length < target_length / 2:
            count = min(count, max(MIN_TEXTS_AFTER_JOINING, round(total_length / target_length)))
        joined = []
        for indices in np.array_split(range(len(texts)), count):
            joined.append(join_texts([texts[index] for index in indices]))
        joined_by_candidate.append(joined)
    return joined_by_candidate


def _halve_texts(texts: list[Document]) -> list[Document]:
    return [half for text in texts for half in split_evenly(text, 2)]


def _sample_negative_examples(texts_by_candidate: list[list[Document]]) -> list[list[Document]]:
    """Choose up to `MAX_NEGATIVE_EXAMPLES` texts, from as many candidates as possible and equally from each."""
    candidates = evenly_spaced(len(texts_by_candidate), MAX_NEGATIVE_EXAMPLES)
    samples = []
    for candidate in candidates:
        texts = texts_by_candidate[candidate]
        chosen = evenly_spaced(len(texts), MAX_NEGATIVE_EXAMPLES // len(candidates))
        samples.append([texts[index] for index in chosen])
    return samples
