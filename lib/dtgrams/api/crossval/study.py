"""`dtgrams.crossval`: measure by cross-validation how well each attribution method does on a corpus.

Long texts are cut into samples, and the samples of one work, such as a novel, stay together in one fold. A background
is other people's texts, or their statistics, which show a method what is usual in each language. A stranger is an
author who is none of the candidates.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from dtgrams.api.crossval.choice import (
    DeltaOptions,
    MethodChoice,
    add_encoder,
    choose_methods,
    method_names,
    methods_for_frequencies,
    refuse_unused_options,
)
from dtgrams.api.crossval.hiding import background_for_open_set, check_word_filter, hide_in_samples
from dtgrams.api.crossval.plan import FoldPlan, plan_draws, plan_folds
from dtgrams.api.crossval.result import make_study, method_sentences
from dtgrams.api.crossval.vocabulary import checked_sizes, small_table_remarks, vocabulary_table
from dtgrams.api.parsing import CorpusParser, read_background
from dtgrams.corpus.entries import Corpus, corpus_name
from dtgrams.corpus.files.word_lists import WordList
from dtgrams.corpus.frequency_corpora import has_frequency_table, known_rows, read_as_frequencies
from dtgrams.corpus.languages import assign_languages
from dtgrams.corpus.reader import read_corpus
from dtgrams.corpus.repeats import without_repeats
from dtgrams.document import Document
from dtgrams.encoder.models import encoder_name
from dtgrams.errors import SettingsError
from dtgrams.evaluation.open_set import answer_draws, parsing_once, rejoin_samples
from dtgrams.evaluation.predictions import predict_splits
from dtgrams.features.word_filter import WordFilter
from dtgrams.methods.background.selection import (
    Background,
    ParseFunction,
    check_encoder,
    choose_background,
    parse_background,
    without_candidates,
)
from dtgrams.methods.base import Attributor
from dtgrams.methods.calibration.decision import DecisionRule, decision_rule
from dtgrams.methods.options import refuse_with_frequencies
from dtgrams.progress import log
from dtgrams.report.citations import (
    SUBJECT_WARNING,
    frequency_table_sentence,
)
from dtgrams.report.study.open_set import open_set_report
from dtgrams.report.study.result import Study


def crossval(
    corpus: Corpus,
    *,
    by: str = "work",
    methods: str | Sequence[str] | None = None,
    folds: int = 5,
    train: str | None = None,
    test: str | None = None,
    sample: int | None = None,
    max_samples: int | None = None,
    words: int | None = None,
    culling: float | None = None,
    vocabulary_sizes: str | Iterable[int] | None = None,
    background: Corpus | None = None,
    open: bool = False,
    prior: float | None = None,
    name_from: float | None = None,
    seed: int = 0,
    models: str | None = None,
    language: str | None = None,
    cache: str | None = None,
    encoder: bool | str | None = None,
    with_subject: bool = False,
    word_list: WordList | None = None,
    stop_list: WordList | None = None,
    delete_pronouns: bool = False,
    mask_content: bool = False,
) -> Study:
    """Compare attribution methods on a corpus by grouped k-fold cross-validation. `dtgrams crossval` calls this.

    Args:
        corpus: Texts with authors: a path, a DataFrame, or an iterable of `Document`s. It may also be a table of word
            frequencies, for Delta and its relatives. The result then lacks the tables `subject` and `lengths`.
        by: What stays together in one fold: a `work` (such as a novel), a `text`, or all texts that share a value in
            another column. `none` deals samples out at random, which overestimates accuracy.
        methods: The methods' names, in a list or separated by commas. A name may be followed by a colon and a feature,
            which is what the method counts: `burrows:char-4` is Burrows's Delta on character 4-grams. The default is
            `blend,delta,burrows,svm:char-3` within one language, and `adapted,paper,blend,delta` across two. `blend`
            mixes character and word n-grams, `adapted` compares syntax, and `paper` is the method of Murauer and
            Specht (2021).
        folds: The number of folds. There are fewer if there are fewer works.
        train: The language of the training texts. If only one of `train` and `test` is given, it stands for both.
        test: The language of the tested texts. By default, if at least half of the authors write in the same two
            languages, the methods train on each of the two and are tested on the other. Otherwise only the most common
            language is used.
        sample: The number of words in the samples that long texts are cut into: 3,000 by default, or 0 for whole
            texts. If it is given, Delta also reads samples of this size, in place of its usual 6,000 characters.
        max_samples: The most samples from one text, which are spread evenly over it: 20 by default, or 0 for all.
        words: For Delta and its relatives, how many of the most frequent words to use: 300 by default, or all of
            `word_list`.
        culling: For Delta and its relatives, the percentage of the samples that a word must occur in: 0 by default.
        vocabulary_sizes: Also tests Delta and its relatives with each of these numbers of most frequent words, such as
            `range(100, 1001, 100)` or `"100:1000:100"`. The other tables are not affected.
        background: For `adapted`, other people's texts or a file of their statistics, which show what is usual in each
            language. By default only the statistics that are shipped with dtgrams are used. With `open`, every method
            is given the background, as in `attribute`.
        open: Whether also to measure how often `attribute` names a candidate for a text by a stranger, who is none of
            them. Some authors are drawn as the candidates, and the others are the strangers. This tests each of
            `methods`, or by default only the method that `attribute` would choose.
        prior: With `open`, how likely it is beforehand that some candidate wrote a text, as in `attribute`.
        name_from: With `open`, the probability from which a candidate is named, as in `attribute`.
        seed: The seed for assigning the folds, for drawing candidates, and for methods that draw at random.
        models: The parser models, for methods that need trees: `auto`, `compact`, `official`, `default_fast`, or a
            folder.
        language: The language of all texts. By default each text's language is detected.
        cache: A folder that keeps parses, and an encoder's states, for later calls.
        encoder: Across languages, also tests `adapted` with an encoder, as in `attribute`. That is `adapted+encoder` in
            the tables.
        with_subject: Also tests it with what the texts are about, as `adapted+encoder+subject`. It implies `encoder`.
        word_list: The only words that are counted, as a file's path or a list. Every other word is hidden.
        stop_list: Words to hide, as a file's path or a list.
        delete_pronouns: Whether to hide personal, possessive and reflexive pronouns.
        mask_content: Whether to hide nouns, names, full verbs, adjectives and numbers. This needs the parser.

    Returns:
        A `Study` with the tables `scores`, `subject`, `predictions`, `lengths` and `confusion`, and with `tests` if
        there are several methods. `subject` says how each method does where a text's subject points to someone else.
        `lengths` scores excerpts of different lengths, and `tests` has significance tests between the
        methods. Its `remarks` name the texts that the choice of languages or the folds left out. With `open`, the
        table `open_set` has the shares of texts that got a name, by the number of candidates and the length.
        `open_answers` has every answer behind them, and `open_draws` has the candidates of each draw. With
        `vocabulary_sizes`, the table `vocabulary` has the scores at each size.

    Raises:
        SettingsError: If an option is out of range, or applies to none of the chosen methods.
        InputError: If the corpus cannot be read, or has no text that can be tested. `open` needs three authors.

    Examples:
        >>> study = dtgrams.crossval("tutorial/known", methods=["delta", "burrows"])
        >>> study.scores[["method", "f1_macro", "chance", "texts", "works"]]
            method  f1_macro  chance  texts  works
        0    delta       1.0     0.2     30     15
        1  burrows       1.0     0.2     30     15
    """
    _check_options(folds, sample, max_samples, seed)
    rule = _open_set_rule(open, prior, name_from)
    delta = DeltaOptions(words, culling, sample)
    word_filter = WordFilter.of(word_list, stop_list, delete_pronouns, mask_content)
    sizes = checked_sizes(vocabulary_sizes)
    names = method_names(methods)
    # This refuses a misspelt name before the corpus is read. The choice is made below, once the languages are known.
    choose_methods(names, delta, word_filter, across_languages=False)

    if has_frequency_table(corpus):
        refuse_with_frequencies(sample=sample, max_samples=max_samples, open=open)
        sample = 0
        delta = delta._replace(sample=0)
        names = methods_for_frequencies(names)
        texts = known_rows(read_as_frequencies(corpus, [], language)[0], corpus_name(corpus))
    else:
        texts = assign_languages(without_repeats(read_corpus(corpus, authors=True)), language)
    plan = plan_folds(texts, by.lower(), folds, train, test, sample, max_samples, seed)
    chosen = choose_methods(names, delta, word_filter, across_languages=len(plan.languages) > 1)
    refuse_unused_options(
        chosen, None if open else background, words=words, culling=culling, vocabulary_sizes=vocabulary_sizes
    )
    check_word_filter(word_filter, chosen, plan.languages, open)
    encoder = encoder_name(encoder, with_subject)
    chosen = add_encoder(chosen, encoder, with_subject, across_languages=len(plan.languages) > 1)
    if with_subject:
        plan.remarks.append(f"For adapted+encoder+subject, {SUBJECT_WARNING}.")
    plan.remarks.extend(small_table_remarks(texts[0], [words or 0, *sizes]))
    draws = plan_draws(plan, seed) if open else []
    # The strangers of `open` are left out of the background too, since a real stranger would not be in it.
    candidates = {text.author for text in texts}
    given_background = without_candidates(read_background(background, language), candidates, texts)
    if background is not None and not given_background:
        plan.remarks.append("The background was not used, because it has no text by anyone outside the corpus.")
    for remark in plan.remarks:
        log.warning(remark)

    parser = CorpusParser(cache)
    parse = parsing_once(parser.parse)
    documents, used_background = _parse_if_needed(plan, given_background, chosen, parse, models, encoder)
    if mask_content and not texts[0].frequencies:
        documents = parse(documents, models or "auto")
    documents = hide_in_samples(word_filter, documents, plan)
    builders: dict[str, Callable[[], Attributor]] = {
        name: partial(choice.method.build, choice.feature, seed, used_background, **choice.params)
        for name, choice in chosen.items()
    }
    predictions = predict_splits(builders, documents, plan.samples.works, plan.splits, plan.samples.documents)
    summary = " ".join(filter(None, [plan.protocol.summary(), frequency_table_sentence(texts), word_filter.describe()]))
    sentences = [summary, *method_sentences(chosen, used_background, parser.label, encoder, seed)]
    vocabulary = vocabulary_table(chosen, sizes, documents, plan, seed) if sizes else None
    open_set = None
    if open:
        # The first of the default methods is the one that `attribute` would choose.
        labels = list(chosen) if names else list(chosen)[:1]
        options = {label: chosen[label].attribution_options(models, encoder) for label in labels}
        rejoined = rejoin_samples(documents, plan.samples.origins, [text.id for text in plan.protocol.whole_texts])
        given_background = background_for_open_set(given_background, word_filter, plan, parse, models)
        answers = answer_draws(options, rejoined, draws, given_background, rule, parse)
        open_set = open_set_report(answers, draws, rule, given_background)
    return make_study(predictions, plan, summary, sentences, open_set, vocabulary)


def _check_options(folds: int, sample: int | None, max_samples: int | None, seed: int) -> None:
    """Raise if an option is out of range, or if another option leaves it with no effect."""
    if folds < 2:
        raise SettingsError(f"--folds must be 2 or more, not {folds}")
    if seed < 0:
        raise SettingsError(f"--seed must be 0 or more, not {seed}")
    if max_samples is not None and max_samples < 0:
        raise SettingsError(f"--max-samples must be 0 or more, not {max_samples}")
    if max_samples is not None and sample == 0:
        raise SettingsError("--max-samples is for texts that are cut into samples, but --sample 0 keeps them whole")


def _open_set_rule(is_open: bool, prior: float | None, name_from: float | None) -> DecisionRule:
    for option, value in (("--prior", prior), ("--name-from", name_from)):
        if value is not None and not is_open:
            raise SettingsError(f"{option} is for --open; without it, every text goes to its closest candidate")
    return decision_rule(prior, name_from)


def _parse_if_needed(
    plan: FoldPlan,
    background: Background,
    chosen: Mapping[str, MethodChoice],
    parse: ParseFunction,
    models: str | None,
    encoder: str | None,
) -> tuple[list[Document], Background]:
    """Return the samples and the background that will be used, parsed once for all methods if any needs trees."""
    documents = plan.samples.documents
    if not any(choice.method.needs_trees(choice.feature) for choice in chosen.values()):
        return documents, ()
    if not any(choice.method.takes_background for choice in chosen.values()):
        return parse(documents, models or "auto"), ()
    chosen_models, background = choose_background(plan.languages, background, models)
    if encoder:
        check_encoder(encoder, background, plan.languages)
    return parse(documents, chosen_models, encoder), parse_background(background, chosen_models, parse, encoder)
