"""Counts and TF-IDF weights of documents that are given as lists of gram ids."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from dtgrams.features.vectors.counting import batch_document_frequencies, count_matrix
from dtgrams.features.vectors.tfidf import TfidfWeighting
from support import occurrences

id_lists = st.lists(st.integers(-6, 6), max_size=8)
ids_with_close_neighbours = st.sampled_from([-(2**63), -1, 0, 1, 2, 2**40, 2**40 + 1, 2**63 - 1])


@given(
    st.lists(st.lists(id_lists, min_size=1, max_size=3), max_size=3),
    st.lists(st.tuples(st.sampled_from(["ours", "theirs"]), id_lists), min_size=1, max_size=4),
)
def test_frequencies_added_in_batches_give_scikit_learns_weights(added_batches, documents_with_corpus):
    # scikit-learn refuses a corpus without any grams, so the first batch has one document with one gram.
    added_batches = [[[0]], *added_batches]
    corpora = [corpus for corpus, _ in documents_with_corpus]
    documents = [document for _, document in documents_with_corpus]
    weighting = TfidfWeighting(range(len(documents)), corpora, occurrences(documents))
    our_corpus = [document for corpus, document in documents_with_corpus if corpus == "ours"]
    for batch in added_batches:
        weighting.add("ours", len(batch), batch_document_frequencies(occurrences(batch)))
        our_corpus += batch

    reference = TfidfVectorizer(analyzer=list).fit(our_corpus)
    grams = reference.get_feature_names_out()
    weights = weighting.weigh("ours").by_rows()
    for number, row in enumerate(reference.transform(documents)):
        ids, values = weights.vector(number)
        expected = dict(zip(grams[row.indices], row.data, strict=True))
        assert dict(zip(ids, values, strict=True)) == pytest.approx(expected)


@given(st.lists(st.lists(ids_with_close_neighbours), min_size=1))
def test_ids_that_differ_only_in_their_low_bits_are_counted_apart(documents):
    matrix, ids = count_matrix(occurrences(documents))
    assert ids.tolist() == sorted(set().union(*documents))
    expected = [[document.count(gram_id) for gram_id in ids] for document in documents]
    np.testing.assert_array_equal(matrix.toarray(), expected)
