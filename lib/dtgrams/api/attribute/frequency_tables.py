"""Attribution by Delta where the known or the unknown texts exist only as a table of word frequencies.

The calibration needs the texts themselves. So the candidates are ranked, but every likelihood ratio is 1.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dtgrams.corpus.entries import Corpus, corpus_name
from dtgrams.corpus.frequency_corpora import known_rows, read_as_frequencies, row_key
from dtgrams.corpus.reader import with_one_spelling
from dtgrams.document import Document
from dtgrams.methods.answers import Answer
from dtgrams.methods.attribution import group_by_writer
from dtgrams.methods.calibration.decision import DecisionRule
from dtgrams.methods.catalog import method_named
from dtgrams.methods.options import AttributionOptions, require_delta_on_words
from dtgrams.progress import log
from dtgrams.report.citations import (
    MethodNote,
    abbreviated_list,
    describe_method,
    frequency_table_sentence,
    method_note,
)

_CAUTION = "a table of frequencies gives a ranking, but no probabilities"


def attribute_by_frequencies(
    known: Corpus, unknown: Corpus, options: AttributionOptions, rule: DecisionRule, group: str | None
) -> tuple[list[Answer], list[str], MethodNote]:
    """Return the answers, the candidates' names, and the paragraph on the method.

    If a `group` is named, all unknown texts are put in it, and so get one answer.
    """
    method = method_named(options.method)
    require_delta_on_words(method, options.feature)
    known_texts, unknown_texts = read_as_frequencies(known, [unknown], options.language)
    known_texts = known_rows(known_texts, corpus_name(known))
    unknown_texts = [replace(text, group=group or text.group) for text in with_one_spelling(unknown_texts, known_texts)]
    known_by_key = {row_key(text): text for text in known_texts}
    copies = {text: known_by_key[row_key(text)] for text in unknown_texts if row_key(text) in known_by_key}
    questions = [_mean_of(texts) for texts in group_by_writer(text for text in unknown_texts if text not in copies)]

    word_filter = options.word_filter
    visible_known = [word_filter.apply(text) for text in known_texts]
    word_filter.report(visible_known)
    classifier = method.build(**options.params).fit(visible_known, [text.author for text in known_texts])
    candidates = classifier.classes_.tolist()
    log.info(f"the candidates are {abbreviated_list(candidates)}")
    answers = []
    for text in questions:
        [scores] = classifier.scores([word_filter.apply(text)])
        ranked = [candidates[index] for index in np.argsort(-scores, kind="stable")]
        answers.append(_answer(text, ranked, rule, method.name))
    for text, original in copies.items():
        answers.append(Answer.not_answered(text, f"it has the same frequencies as the known {original.id}"))
    if not rule.is_closed:
        log.warning(f"{_CAUTION}, so nobody is named: see `closest`, or give --closed if a candidate wrote each text")

    sentences = [
        frequency_table_sentence(known_texts),
        word_filter.describe(),
        describe_method(method.name, method.settings_with(None, {**options.params, "sample": 0})),
        "The candidates were ranked, but the scores were not calibrated to probabilities.",
    ]
    return answers, candidates, method_note(sentences)


def _mean_of(texts: Sequence[Document]) -> Document:
    shares = np.mean([text.word_shares.shares for text in texts], axis=0)
    return replace(texts[0], frequencies=texts[0].word_shares._replace(shares=shares))


def _answer(text: Document, ranked: Sequence[str], rule: DecisionRule, method_name: str) -> Answer:
    """Return an answer in which the candidates, best first, keep the probability that they had beforehand."""
    probability = rule.prior / len(ranked)
    return Answer(
        text,
        author=ranked[0] if rule.names(probability, abstains=True) else None,
        ranking=[(candidate, probability) for candidate in ranked],
        caution=_CAUTION,
        method=method_name,
        rival=ranked[1],
        ratios=dict.fromkeys(ranked, 1.0),
    )
