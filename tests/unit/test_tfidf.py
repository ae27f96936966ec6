import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from dtgrams.features.ids import document_frequencies, tally
from dtgrams.features.tfidf import Weighting

documents = st.lists(st.integers(-6, 6), max_size=8)


@given(st.lists(st.lists(documents, min_size=1, max_size=3), max_size=3), st.lists(documents, min_size=1, max_size=4))
def test_frequencies_added_in_parts_give_scikit_learns_weights(parts, weighted):
    def counts(texts):
        return [tally(np.array(text, dtype=np.int64)) for text in texts]

    parts = [[[0]], *parts]
    weighting = Weighting(dict(enumerate(counts(weighted))))
    for part in parts:
        weighting.add("corpus", len(part), document_frequencies(counts(part)))
    reference = TfidfVectorizer(analyzer=list).fit([text for part in parts for text in part])
    grams = reference.get_feature_names_out()
    weights = weighting.weigh("corpus", weighting.names[::-1])
    for number, row in enumerate(reference.transform(weighted[::-1])):
        ours = weights.vector(number)
        assert dict(zip(*ours, strict=True)) == pytest.approx(dict(zip(grams[row.indices], row.data, strict=True)))
