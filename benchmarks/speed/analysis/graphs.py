"""Time the graph classifier against an SVM on 2,500 character trigrams.

The classifier's time includes building every syntactic graph and comparing each unknown text's with each author's.
It does not include parsing.
"""

from collections.abc import Iterator
from dataclasses import replace

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.speed.bench import Bench, Comparison, compare_times, timed
from dtgrams import Document, GraphClassifier, Parser, read_corpus


def measure(bench: Bench) -> Iterator[Comparison]:
    known, unknown = _known_and_unknown(bench)
    authors = [document.author for document in known]
    known_texts = [document.text for document in known]
    unknown_texts = [document.text for document in unknown]
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(3, 3), max_features=2_500, sublinear_tf=True)
    svm = make_pipeline(vectorizer, LinearSVC())
    theirs, _ = timed(lambda: svm.fit(known_texts, authors).predict(unknown_texts))
    ours, scores = timed(lambda: GraphClassifier().fit(known, authors).scores(unknown))
    yield compare_times(f"{scores.size:,} graph comparisons", "a trigram SVM", ours, theirs)


def _known_and_unknown(bench: Bench) -> tuple[list[Document], list[Document]]:
    """Return the two halves of C10 if the user gave it, and otherwise of the corpus's English documents, parsed."""
    if bench.c10:
        parser = Parser("compact", "en", cache=str(bench.work / "parses"))
        known = parser.transform(read_corpus(str(bench.c10 / "C10train")))
        unknown = parser.transform(read_corpus(str(bench.c10 / "C10test")))
        return known, unknown
    # A copy has none of the features that other benchmarks have cached on a document.
    english = [replace(document) for document in bench.parsed_documents if document.language == "en"]
    return english[::2], english[1::2]
