"""The rows of the `gram_counts`, `idf` and `tfidf` tables equal what a simpler, slower computation gives."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from dtgrams.document import Document
from dtgrams.features.encoded import EncodingBatch, encode
from dtgrams.features.gram_rows import DocumentFrequencies, apply_idf, count_named_grams
from dtgrams.features.grams import DocumentGrams
from dtgrams.features.names import DTGRAMS, feature_named
from dtgrams.trees import Parse
from support import parses, tree

parsed_documents = parses.map(lambda parse: Document(" ".join(parse.words), parse=parse))
document_lists = st.lists(parsed_documents, min_size=1, max_size=4)
features = st.sampled_from(DTGRAMS) | st.sampled_from(["char-3", "word-2", "upos-1", "words-2", "path-dep"])


def count_in_one_batch(documents, feature):
    layer = feature_named(feature).layer
    batch = EncodingBatch([encode(document, layer) for document in documents])
    [counts] = count_named_grams(batch, [feature])
    return counts


def as_dicts(matrix):
    """Return each document's values by gram, and check that no document lists a gram twice."""
    gram_lists, value_lists = matrix.as_lists()
    dicts = []
    for grams, values in zip(gram_lists.to_pylist(), value_lists.to_pylist(), strict=True):
        assert len(set(grams)) == len(grams)
        dicts.append(dict(zip(grams, values, strict=True)))
    return dicts


@given(document_lists, features)
def test_a_batch_names_and_counts_grams_as_one_document_does(documents, feature):
    expected = [DocumentGrams(document).named_counts(feature) for document in documents]
    assert as_dicts(count_in_one_batch(documents, feature)) == expected


@given(st.lists(document_lists, min_size=1, max_size=3), document_lists)
def test_frequencies_and_weights_equal_scikit_learns(batches, test_documents):
    feature = "anc-2-upos"
    # scikit-learn refuses a corpus without any grams.
    batches = [[Document("", parse=Parse.from_sentences([tree("a/X/0/root")]))], *batches]
    corpus = [document for batch in batches for document in batch]
    reference = TfidfVectorizer(analyzer=lambda document: DocumentGrams(document).names(feature)).fit(corpus)
    grams = reference.get_feature_names_out()

    # Add enough batches for partial totals to be merged on the way.
    repeats = 20
    frequencies = DocumentFrequencies()
    for batch in batches * repeats:
        frequencies.add(count_in_one_batch(batch, feature))
    totals = {row["gram"]: row["documents"] for row in frequencies.totals().to_pylist()}
    expected_totals = repeats * (reference.transform(corpus).toarray() > 0).sum(axis=0)
    assert totals == dict(zip(grams, expected_totals, strict=True))

    idf = dict(zip(grams, reference.idf_, strict=True))
    weights = as_dicts(apply_idf(count_in_one_batch(test_documents, feature), idf))
    for document_weights, row in zip(weights, reference.transform(test_documents), strict=True):
        assert document_weights == pytest.approx(dict(zip(grams[row.indices], row.data, strict=True)))


def test_two_ngrams_with_the_same_text_are_one_row():
    sentences = [tree("10 000/NUM/2/nummod", "km/NOUN/0/root"), tree("10/NUM/2/nummod", "000 km/NOUN/0/root")]
    document = Document("", parse=Parse.from_sentences(sentences))
    assert as_dicts(count_in_one_batch([document], "word-2")) == [{"10 000 km": 2}]
