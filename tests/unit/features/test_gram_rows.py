"""The stored counts and weights, against the plain way to get each."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from dtgrams.document import Document
from dtgrams.features.encoded import Batch, encode
from dtgrams.features.gram_rows import DocumentFrequencies, count_by_text, weigh
from dtgrams.features.grams import Grams
from dtgrams.features.names import DTGRAMS, feature_named
from dtgrams.syntax.trees import Parse
from support import parses, tree

documents = st.lists(parses.map(lambda parse: Document(" ".join(parse.words), parse=parse)), min_size=1, max_size=4)
features = st.sampled_from(DTGRAMS) | st.sampled_from(["char-3", "word-2", "upos-1", "words-2", "path-dep"])


def counts_of(texts, feature):
    [counts] = count_by_text(Batch([encode(text, feature_named(feature).layer) for text in texts]), [feature])
    return counts


def as_dicts(matrix):
    grams, values = (column.to_pylist() for column in matrix.as_lists())
    assert all(len(set(row)) == len(row) for row in grams)
    return [dict(zip(*row, strict=True)) for row in zip(grams, values, strict=True)]


@given(documents, features)
def test_a_batch_spells_and_counts_grams_as_one_document_does(texts, feature):
    assert as_dicts(counts_of(texts, feature)) == [Grams(text).named_counts(feature) for text in texts]


@given(st.lists(documents, min_size=1, max_size=3), documents)
def test_frequencies_and_weights_equal_scikit_learns(batches, tested):
    batches = [[Document("", parse=Parse.of([tree("a/X/0/root")]))], *batches]
    corpus = [text for batch in batches for text in batch]
    reference = TfidfVectorizer(analyzer=lambda text: Grams(text).names("anc-2-upos")).fit(corpus)
    grams, frequencies = reference.get_feature_names_out(), DocumentFrequencies()
    # Often enough for the parts to be merged on the way.
    for batch in batches * 20:
        frequencies.add(counts_of(batch, "anc-2-upos"))
    expected = 20 * (reference.transform(corpus).toarray() > 0).sum(axis=0)
    assert dict(zip(*frequencies.totals().to_pydict().values(), strict=True)) == dict(zip(grams, expected, strict=True))
    ours = as_dicts(weigh(counts_of(tested, "anc-2-upos"), dict(zip(grams, reference.idf_, strict=True))))
    assert ours == [
        pytest.approx(dict(zip(grams[row.indices], row.data, strict=True))) for row in reference.transform(tested)
    ]


def test_two_ngrams_that_are_spelt_alike_are_one_row():
    sentences = [tree("10 000/NUM/2/nummod", "km/NOUN/0/root"), tree("10/NUM/2/nummod", "000 km/NOUN/0/root")]
    assert as_dicts(counts_of([Document("", parse=Parse.of(sentences))], "word-2")) == [{"10 000 km": 2}]
