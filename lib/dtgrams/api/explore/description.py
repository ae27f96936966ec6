"""The sentences in which `explore` says what it did: the page's opening, and the paragraph that a user can cite."""

from dtgrams.api.explore.analyses import RollingResult, ZetaResult
from dtgrams.api.explore.counted_corpus import CountedCorpus
from dtgrams.features.names import DTGRAMS
from dtgrams.language_codes import language_name
from dtgrams.methods.classifiers.distances import Distance
from dtgrams.report.citations import (
    MethodNote,
    describe_method,
    describe_vocabulary,
    frequency_table_sentence,
    join_with_and,
    method_note,
    parser_sentence,
)


def describe_corpus(
    corpus: CountedCorpus, how_items_were_made: str, words: int, culling: float, distance: Distance
) -> str:
    """Say how large the corpus is, and how its texts were compared.

    `how_items_were_made` is sentences on whether texts were joined or cut, and may be empty. `words` is how many of the
    most frequent words, or other counted patterns, were used. `culling` is the percentage of the texts that each had to
    occur in.
    """
    total_words = sum(item.words for item in corpus.items)
    sentences = [f"The corpus has {len(corpus.items):,} texts of {total_words:,} words in all."]
    if corpus.is_table:
        sentences = [f"The corpus has {len(corpus.items):,} texts.", frequency_table_sentence(corpus.texts)]
    if how_items_were_made:
        sentences.append(how_items_were_made)
    if corpus.word_filter:
        sentences.append(corpus.word_filter.describe())
    sentences.append(
        f"They were compared by {distance.label} on {describe_vocabulary(corpus.feature, words, culling)}."
    )
    if corpus.standardised_languages and distance.takes_z_scores:
        languages = join_with_and([language_name(language) for language in corpus.standardised_languages])
        sentences.append(f"Each of {languages} was standardised by itself.")
    return " ".join(sentences)


def describe_analyses(
    corpus: CountedCorpus,
    summary: str,
    distance_name: str,
    linkage: str,
    consensus_description: str,
    zeta: ZetaResult | None,
    rolling: RollingResult | None,
) -> MethodNote:
    """Return the paragraph to cite, which starts with `summary`. `method_note` turns each `[@key]` into a citation.

    `summary` comes from `describe_corpus`. `consensus_description` names the trees that the consensus tree was built
    from, as in "10 trees, from the 100 to 1,000 most frequent features". `zeta` and `rolling` are None for an analysis
    that was not run.
    """
    sentences = [summary, parser_sentence(corpus.models_label)]
    # `DTGRAMS` has the names of the features that count DT-grams, which are patterns in dependency trees.
    if corpus.feature in DTGRAMS:
        sentences.append("DT-grams are those of [@murauer2021:].")
    # Each distance shares its name with the method that uses it, except that the cosine's method is `delta`.
    sentences.append(describe_method("delta" if distance_name == "cosine" else distance_name))
    sentences.append(
        f"Trees were built with {linkage} linkage. The consensus ([@eder2016r]) keeps the branches of more than half "
        f"of {consensus_description}."
    )
    sentences.append("Principal components are those of the z-scores.")
    if zeta:
        sentences.append(f"Zeta ([@burrows2007]; [@craig2009]) had segments of {zeta.words:,} words.")
    if rolling:
        sentences.append(f"Rolling attribution ([@eder2016]) had windows of {rolling.window:,} words.")
    return method_note(sentences, ("NumPy", "SciPy", "scikit-learn", "Matplotlib"))
