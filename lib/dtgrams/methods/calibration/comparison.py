"""Normalising a text's similarity to each candidate against a cohort: the other candidates, and the background.

The result is the evidence, a dict of named arrays with a row for each text and a column for each candidate.
`model.py` turns it into likelihood ratios. Every view of the texts gives these measures, each relative to how similar
different people's texts are:

- `candidate`: the text's mean similarity to the candidate's segments.
- `nearest`: how much nearer than that the candidate's nearest segment is.
- `others`: its mean similarity to everyone else. A text that is near everyone says little.
- `self`: the similarity between the candidate's own works, which a text by them should match.
- `others' self`: the same for everyone else. Where people's own works are very alike, a close match says less.
- `usual`: the similarity of other people's texts to the candidate.

`deviation` is the standard deviation of the similarity between different people's texts. `distance` says how much
farther the text and the candidate are from the background's people than those are from one another, and `gap` says the
same of the nearest person. Without a background, the candidates take its place.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from dtgrams.corpus.text.words import text_length
from dtgrams.document import Document
from dtgrams.features.segments import excerpt, flatten_segments, sample_segments
from dtgrams.methods.base import balanced_weights, means_by_label
from dtgrams.methods.calibration.references import MAX_SEGMENTS_PER_CANDIDATE, References
from dtgrams.methods.calibration.views import Views
from dtgrams.methods.classifiers.ridge import fit_ridge
from dtgrams.methods.reasons import Reason

Evidence = dict[str, np.ndarray]
# Takes the references' segments and an excerpt of each.
MakeViews = Callable[[Sequence[Document], Sequence[Document]], Views]

_RIDGE_PENALTY = 0.1
# Unknown texts are cut to the references' length, but to no less than this.
_MIN_SEGMENT_CHARS = 500
# The excerpts are shorter than the median reference by these factors in turn.
_EXCERPT_DIVISORS = (2, 4, 8)
# A candidate's `self` is averaged with that of all people, which counts for as much as this many of their own pairs.
_PRIOR_PAIRS = 6


class Comparison:
    """Compares unknown texts with some candidates. No text's evidence depends on the other unknown texts."""

    def __init__(self, references: References, make_views: MakeViews) -> None:
        self.references = references
        segments, people = references.segments, references.people
        median_length = int(np.median([len(segment.text) for segment in segments]))
        self.segment_chars = max(_MIN_SEGMENT_CHARS, median_length)
        excerpts = [
            excerpt(segment, median_length // _EXCERPT_DIVISORS[index % len(_EXCERPT_DIVISORS)] + 1)
            for index, segment in enumerate(segments)
        ]
        self.views = make_views(segments, excerpts)
        among_references = self.views.similarities(segments)
        from_excerpts = self.views.similarities(excerpts)

        self.normalisers = {}
        lengths = _log_lengths([*segments, *excerpts])
        for view, similarities in among_references.views.items():
            stacked = np.vstack([similarities, from_excerpts.views[view]])
            self.normalisers[view] = _Normaliser(references, stacked, lengths)

        # A person's only work is held out one segment at a time, since nothing of theirs would be left otherwise.
        works_per_person = np.bincount(people[np.unique(references.works, return_index=True)[1]])
        folds = np.where(works_per_person[people] > 1, references.works, -1 - np.arange(len(people)))
        self.discriminant = fit_ridge(among_references.kernel, people, folds, _RIDGE_PENALTY)
        self.has_several_works = works_per_person[: references.candidates] > 1

    def evidence(self, texts: Sequence[Document]) -> Evidence:
        """Return the measures of each view, the discriminant's score, and the conditions that they were taken in."""
        references = self.references
        segments, text_indices = flatten_segments([self._segments(text) for text in texts])
        similarities = self.views.similarities(segments)
        scores = means_by_label(similarities.kernel, text_indices) @ self.discriminant.coefficients
        scores += self.discriminant.intercepts
        known_chars = np.bincount(references.people, [text_length(segment.text) for segment in references.segments])
        evidence = {
            "discriminant: score": scores[:, : references.candidates],
            "characters": np.array([[text_length(text.text)] for text in texts]),
            "known characters": known_chars[: references.candidates],
            "several works": self.has_several_works,
            "others' references": len(references.segments) - np.bincount(references.people)[: references.candidates],
            **self._cohort_sizes(),
        }
        for view, normaliser in self.normalisers.items():
            rows = means_by_label(
                normaliser.less_length(similarities.views[view], _log_lengths(segments)), text_indices
            )
            evidence |= _in_view(view, normaliser.measures(rows))
        shape = (len(texts), references.candidates)
        return {name: np.broadcast_to(np.asarray(values, dtype=float), shape) for name, values in evidence.items()}

    def known_evidence(self) -> Evidence:
        """Return what shows whether the cohort is unlike the candidates' own texts, without any unknown text."""
        evidence = self._cohort_sizes()
        for view, normaliser in self.normalisers.items():
            evidence |= _in_view(view, normaliser.known_measures())
        return evidence

    def reasons(self, text: Document, candidate: int) -> Iterator[Reason]:
        """Yield the patterns that add most to the discriminant's score for a candidate, or take most from it."""
        return self.views.reasons(self._segments(text), self.discriminant.coefficients[:, candidate])

    def _cohort_sizes(self) -> Evidence:
        return {
            "references": np.asarray(len(self.references.segments)),
            "people": np.asarray(self.references.distinct_people),
            "authorless": np.asarray(self.references.authorless_share),
        }

    def _segments(self, text: Document) -> list[Document]:
        return sample_segments(text, self.segment_chars, MAX_SEGMENTS_PER_CANDIDATE)


class _Normaliser:
    """Turns one view's similarities into measures.

    Args:
        references: The references.
        similarities: A column for each reference. The rows are the references, and then an excerpt of each.
        lengths: The logarithm of each row's length.
    """

    def __init__(self, references: References, similarities: np.ndarray, lengths: np.ndarray) -> None:
        people = self.people = references.people
        self.candidates = references.candidates
        self.lengths = lengths[: len(people)]
        is_other_person = people[:, None] != people
        weights = balanced_weights(people)
        pair_weights = np.outer(weights, weights) * is_other_person

        # Longer texts have more in common. Least squares on pairs by different people shows by how much.
        terms = self._length_terms(lengths).reshape(-1, 3)
        weighted_terms = terms.T * np.tile(pair_weights, (2, 1)).ravel()
        self.length_effect, *_ = np.linalg.lstsq(
            weighted_terms @ terms, weighted_terms @ similarities.ravel(), rcond=1e-9
        )
        pairs = self.less_length(similarities[: len(people)], self.lengths)
        mean = np.average(pairs, weights=pair_weights)
        self.deviation = np.sqrt(np.average((pairs - mean) ** 2, weights=pair_weights))

        to_people = self._to_people(pairs)
        self.usual = _mean_of_others(means_by_label(to_people, people).T).diagonal()
        self.own = _own_similarities(references, pairs - self.usual[people])

        everyone = np.arange(len(self.usual))
        self.in_cohort = everyone >= (self.candidates if len(everyone) > self.candidates else 0)
        nearness = means_by_label(_nearness(to_people, self.in_cohort & (people[:, None] != everyone)), people)
        # A cohort of one person shows nothing about what is usual between people, so the candidates' texts stand in.
        is_typical = self.in_cohort if self.in_cohort.sum() > 1 else ~self.in_cohort
        self.typical_nearness = nearness[is_typical].mean(axis=0)
        self.known_distances = self.typical_nearness - nearness[: self.candidates]

    def less_length(self, similarities: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Subtract what the two lengths explain from the similarities of some texts to the references."""
        return similarities - self._length_terms(lengths) @ self.length_effect

    def measures(self, rows: np.ndarray) -> Evidence:
        """Return the measures of texts, given their similarities to the references less the effect of length."""
        to_people = self._to_people(rows)
        nearest = np.maximum.reduceat(rows, np.searchsorted(self.people, range(len(self.usual))), axis=1)
        text_distances = self.typical_nearness - _nearness(to_people, self.in_cohort)
        return self._with_known_measures(
            candidate=to_people - self.usual,
            nearest=nearest - to_people,
            others=_mean_of_others(to_people - self.usual),
            distances=(text_distances[:, None] + self.known_distances) / 2,
        )

    def known_measures(self) -> Evidence:
        """Return the measures to expect of a further text by each candidate."""
        return self._with_known_measures(self.known_distances, candidate=self.own, others=self.usual)

    def _with_known_measures(self, distances: np.ndarray, **by_person: np.ndarray) -> Evidence:
        """Return the given measures together with those that come from the references alone, such as `self`.

        Each array of `by_person` has a column for every person. The background's columns are dropped, since only
        candidates are weighed. `distances` has the measures `distance` and `gap` on its last axis.
        """
        by_person |= {"self": self.own, "others' self": _mean_of_others(self.own), "usual": self.usual}
        measures = {measure: values[..., : self.candidates] for measure, values in by_person.items()}
        return measures | {"deviation": self.deviation, "distance": distances[..., 0], "gap": distances[..., 1]}

    def _length_terms(self, lengths: np.ndarray) -> np.ndarray:
        centre = self.lengths.mean()
        rows, columns = lengths[:, None] - centre, self.lengths - centre
        return np.stack(np.broadcast_arrays(1.0, rows + columns, (rows - columns) ** 2), axis=-1)

    def _to_people(self, rows: np.ndarray) -> np.ndarray:
        return means_by_label(rows.T, self.people).T


def _in_view(view: str, measures: Evidence) -> Evidence:
    return {f"{view}: {measure}": values for measure, values in measures.items()}


def _own_similarities(references: References, pairs: np.ndarray) -> np.ndarray:
    """Return each person's mean similarity between different works of theirs. It is 0 if nobody has two works."""
    people, works = references.people, references.works
    is_own_pair = (people[:, None] == people) & (works[:, None] != works)
    sums = np.bincount(people, np.sum(pairs * is_own_pair, axis=1))
    counts = np.bincount(people, is_own_pair.sum(axis=1))
    overall = np.mean(sums[counts > 0] / counts[counts > 0]) if counts.any() else 0
    return (sums + _PRIOR_PAIRS * overall) / (counts + _PRIOR_PAIRS)


def _nearness(to_people: np.ndarray, is_usable: np.ndarray) -> np.ndarray:
    """Return two columns: each text's mean similarity to the usable people, and its similarity to the nearest."""
    usable = np.ma.array(to_people, mask=np.broadcast_to(~is_usable, to_people.shape))
    return np.column_stack([usable.mean(axis=1).filled(0), usable.max(axis=1).filled(0)])


def _mean_of_others(rows: np.ndarray) -> np.ndarray:
    """Return for each cell the mean of the other cells in its row."""
    return (rows.sum(axis=-1, keepdims=True) - rows) / (rows.shape[-1] - 1)


def _log_lengths(texts: Sequence[Document]) -> np.ndarray:
    return np.log1p([len(text.text) for text in texts])
