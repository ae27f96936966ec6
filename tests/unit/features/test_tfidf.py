import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from dtgrams.features.vectors.tfidf import Weighting, counted, frequencies_of
from support import occurrences

documents = st.lists(st.integers(-6, 6), max_size=8)


@given(
    st.lists(st.lists(documents, min_size=1, max_size=3), max_size=3),
    st.lists(st.tuples(st.sampled_from(["ours", "theirs"]), documents), min_size=1, max_size=4),
)
def test_frequencies_added_in_parts_give_scikit_learns_weights(parts, weighted):
    parts, (corpora, texts) = [[[0]], *parts], zip(*weighted, strict=True)
    weighting = Weighting(range(len(texts)), corpora, occurrences(texts))
    for part in parts:
        weighting.add("ours", len(part), frequencies_of(occurrences(part)))
    corpus = [text for part in parts for text in part] + [text for name, text in weighted if name == "ours"]
    reference = TfidfVectorizer(analyzer=list).fit(corpus)
    grams, weights = reference.get_feature_names_out(), weighting.weigh("ours").by_rows()
    for number, row in enumerate(reference.transform(texts)):
        ours = weights.vector(number)
        assert dict(zip(*ours, strict=True)) == pytest.approx(dict(zip(grams[row.indices], row.data, strict=True)))


@given(st.lists(st.lists(st.sampled_from([-(2**63), -1, 0, 1, 2, 2**40, 2**40 + 1, 2**63 - 1])), min_size=1))
def test_ids_that_differ_only_in_their_last_bits_are_counted_apart(texts):
    matrix, ids = counted(occurrences(texts))
    assert ids.tolist() == sorted({gram for text in texts for gram in text})
    np.testing.assert_array_equal(matrix.toarray(), [[text.count(gram) for gram in ids] for text in texts])
