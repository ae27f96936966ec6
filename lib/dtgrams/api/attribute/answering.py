"""Attribution: which of several candidates wrote each unknown text, if any did.

The candidates are the authors of the known texts. A problem is one set of candidates with its unknown texts. A
benchmark's folder, such as one from the PAN shared tasks, may hold several problems.
"""

import os
from collections.abc import Sequence
from dataclasses import replace

import msgspec

from dtgrams.api.attribute.frequency_tables import attribute_by_frequencies
from dtgrams.api.attribute.inputs import input_paths, read_with_model, read_without_model
from dtgrams.api.attribute.result import Attribution
from dtgrams.api.attribute.saved_model import (
    ModelOptions,
    RememberingParser,
    SavedModel,
    save_model,
)
from dtgrams.api.parsing import warn_of_refusals
from dtgrams.corpus.attribution_input import AttributionProblem
from dtgrams.corpus.entries import Corpus, is_path
from dtgrams.corpus.files.word_lists import WordList, read_word_list
from dtgrams.corpus.frequency_corpora import has_frequency_table
from dtgrams.corpus.pan.answers import PAN_UNKNOWN_AUTHOR
from dtgrams.encoder.models import encoder_name
from dtgrams.errors import InputError, SettingsError
from dtgrams.evaluation.measures import attribution_measures
from dtgrams.methods.answers import Answer
from dtgrams.methods.attribution import AttributionTask
from dtgrams.methods.background.reference import BackgroundStatistics
from dtgrams.methods.background.selection import Background
from dtgrams.methods.calibration.decision import DecisionRule, decision_rule
from dtgrams.methods.options import AttributionOptions, attribution_options, refuse_with_frequencies
from dtgrams.output import check_targets
from dtgrams.progress import log
from dtgrams.report.citations import SUBJECT_WARNING, join_with_and
from dtgrams.report.explanation import Explanation, attribution_note, find_patterns, with_parsed_examples

# Unknown texts with the same `group` get one answer. `together=True` puts them all in a group of this name.
_GROUP_OF_ALL = "together"
# PAN'19's measure, macro-F1 over the candidates, rewards a name that is more likely right than wrong.
_PAN19_NAME_FROM = 0.5
# With this many candidates, they show well enough how other people write, and no background is suggested.
_MANY_CANDIDATES = 10
_SUGGESTED_BACKGROUND_AUTHORS = 15


def attribute(
    problems: str | None = None,
    *,
    known: Corpus | None = None,
    unknown: Corpus | None = None,
    background: Corpus | None = None,
    model: str | None = None,
    save: str | None = None,
    method: str | None = None,
    prior: float | None = None,
    name_from: float | None = None,
    closed: bool | None = None,
    together: bool = False,
    explain: bool = False,
    against: str | None = None,
    feature: str | None = None,
    words: int | None = None,
    culling: float | None = None,
    sample: int | None = None,
    feature_set: str | None = None,
    by: str | None = None,
    wordnet: str | None = None,
    models: str | None = None,
    language: str | None = None,
    cache: str | None = None,
    encoder: bool | str | None = None,
    with_subject: bool = False,
    word_list: WordList | None = None,
    stop_list: WordList | None = None,
    delete_pronouns: bool = False,
    mask_content: bool = False,
) -> Attribution:
    """Say for each unknown text which candidate wrote it, if any did. This is the command `dtgrams attribute`.

    An option that does not apply to the chosen method raises an error.

    Args:
        problems: A folder in the layout of the benchmarks PAN'18, PAN'19 or C10, in place of `known` and `unknown`.
        known: The candidates' texts, with authors, in any form that `read_corpus` takes. They and the unknown texts may
            also be a table of word frequencies, with which Delta ranks the candidates but gives no probabilities.
        unknown: The texts to attribute. If they have authors, those serve only to compute the measures.
        background: Texts of the same kind by other people, who are never named. They show how strangers write, and so
            let more texts be named. Across languages it may also be a file of statistics from
            `dtgrams export reference`.
        model: A file that `save` wrote, in place of `known`, `background` and the method's options. Loading it runs no
            code.
        save: A file to keep what was learnt in. With it, `unknown` may be left out. The file holds every word of the
            known and the background texts, and their authors' names.
        method: A method's name. The default, `auto`, is `blend` within one language, which mixes character and word
            n-grams. Across languages it is `adapted`, which compares syntax.
        prior: How likely it is beforehand that some candidate wrote a text. By default 0.5.
        name_from: The probability from which the closest candidate is named as the `author`. The default is set so
            that a stranger's text is seldom named. It is 0.5 for PAN'19's folders, and 0 with a prior of 1.
        closed: Whether some candidate wrote each text, which is a prior of 1. By default this holds only for the
            folder of a closed-set benchmark.
        together: Whether all unknown texts are by one author, and so get one answer.
        explain: Whether to find the reasons for each answer.
        against: The candidate whom the reasons compare with the closest one. By default the second closest.
        feature: What to count, such as `char-4` for character 4-grams. It applies to Burrows's Delta and its
            relatives, and to the methods `svm`, `xgboost`, `doc2vec` and `cnn`.
        words: For Delta, how many of the most frequent words to use.
        culling: For Delta, the percentage of samples that a word must occur in.
        sample: For Delta, the number of words in a sample of a long text, or 0 for whole texts.
        feature_set: For the method `isg`, which merges dependency trees into integrated syntactic graphs, the name of
            a way to build the graphs, such as `MorSyn`.
        by: For `isg`, whether to build a graph for each author (`profile`) or each text (`instance`).
        wordnet: For `isg`, a WordNet folder to add synonyms from.
        models: The parser models: `auto` (the default), `compact`, `official`, `default_fast`, or a folder in Stanza's
            layout.
        language: The language of all texts. By default each text's is detected.
        cache: A folder that keeps parses, and an encoder's states, for later calls.
        encoder: Across languages, adds a multilingual encoder's view of the function words. It is True for the default
            encoder, or the name of any on the Hugging Face hub, or a folder. It needs the extra `encoder`.
        with_subject: Across languages, also adds what the texts are about. That is right more often, but it is no
            longer style alone. It implies `encoder`.
        word_list: The only words that are counted, as a file's path or a list. Every other word is hidden.
        stop_list: Words to hide, as a file's path or a list.
        delete_pronouns: Whether to hide personal, possessive and reflexive pronouns.
        mask_content: Whether to hide nouns, names, full verbs, adjectives and numbers. This needs the parser.

    Returns:
        The answers, as objects in `answers` and as a DataFrame in `table`.

    Examples:
        >>> result = dtgrams.attribute(known="tutorial/known", unknown="tutorial/unknown/letter.txt")
        >>> [answer] = result.answers
        >>> answer.text.id, answer.closest
        ('letter.txt', 'B')

        A saved model answers later without the known texts.

        >>> _ = dtgrams.attribute(known="tutorial/known", save="writers.model")
        >>> later = dtgrams.attribute(model="writers.model", unknown="tutorial/unknown/letter.txt")
        >>> later.answers[0].ratios == answer.ratios
        True
    """
    if against and not explain:
        raise SettingsError("--against chooses the candidate for --explain, and does nothing without it")
    # This checks the rule's options before any text is read.
    decision_rule(prior, name_from, closed)
    if save:
        save = os.path.expanduser(save)
        check_targets(
            save, inputs=input_paths(problems, known, unknown, background, model, wordnet, word_list, stop_list)
        )
    if save and unknown is None and not problems:
        unknown = []
        if together or explain or (prior, name_from, closed) != (None, None, None):
            raise SettingsError(
                "without --unknown there are no answers for --prior, --name-from, --closed, --together or --explain. "
                "A model does not keep these options: give them later, with --model"
            )
    given = ModelOptions(
        method=method,
        feature=feature,
        words=words,
        culling=culling,
        sample=sample,
        feature_set=feature_set,
        by=by,
        wordnet=wordnet,
        models=models,
        language=language,
        # `with_subject` implies the default encoder only later, since a saved model may have another.
        encoder=encoder_name(encoder),
        with_subject=with_subject or None,
        word_list=None if word_list is None else read_word_list(word_list, "--word-list"),
        stop_list=None if stop_list is None else read_word_list(stop_list, "--stop-list"),
        delete_pronouns=delete_pronouns or None,
        mask_content=mask_content or None,
    )
    if known is not None and unknown is not None and has_frequency_table(known, unknown):
        refuse_with_frequencies(
            problems=problems, model=model, save=save, background=background is not None, explain=explain, sample=sample
        )
        return _attribute_tables(known, unknown, given, decision_rule(prior, name_from, closed), together)
    if model:
        inputs, material = read_with_model(model, problems, known, unknown, background, given)
    else:
        inputs, material = read_without_model(problems, known, unknown, background, given)
    if save and len(inputs) > 1:
        raise SettingsError(f"{problems or known} holds several problems, and --save can keep only one of them")

    options = attribution_options(**material.options.given())
    rule = decision_rule(prior, name_from, closed, _default_rule(inputs[0]))
    tasks = [_make_task(problem, together, material.background, options) for problem in inputs]
    parser = RememberingParser(cache, material)
    only_saves = bool(save) and not inputs[0].unknown and not inputs[0].unusable
    if not only_saves:
        _check_answerable(inputs, tasks)
    if save:
        _learn_and_save(tasks[0], material, parser, save)
    warn_if_background_is_unused(material.background, tasks)
    if not only_saves:
        log_use_of_encoder(tasks)

    result = _answer(inputs, tasks, parser, rule, explain, against)
    if not material.background and not rule.is_closed:
        _suggest_background(result.answers)
    return result


def warn_if_background_is_unused(background: Background, tasks: Sequence[AttributionTask]) -> None:
    """Warn if the user gave a background, and it serves for no language of the unknown texts."""
    # A task has a plan for each language of unknown texts that it can answer.
    languages = sorted({language for task in tasks for language in task.plans})
    is_used = any(plan.background for task in tasks for plan in task.plans.values())
    if not background or not languages or is_used:
        return
    if isinstance(background, BackgroundStatistics):
        reason = "a file of statistics serves only the adapted method, so give other people's texts"
    else:
        reason = "it has too few texts in the languages compared, by people other than the candidates"
    log.warning(f"--background is not used for texts in {join_with_and(map(repr, languages))}: {reason}")


def log_use_of_encoder(tasks: Sequence[AttributionTask]) -> None:
    """Warn if the user asked for an encoder and it serves for no text, and whenever the texts' subject is used."""
    methods = [plan.method for task in tasks for plan in task.plans.values()]
    if any(method.with_subject for method in methods):
        log.warning(SUBJECT_WARNING)
    elif tasks[0].options.encoder and methods and not any(method.encoder for method in methods):
        log.warning(
            "--encoder and --with-subject are not used, since every candidate has known texts in the unknown texts' "
            "language"
        )


def _attribute_tables(
    known: Corpus, unknown: Corpus, given: ModelOptions, rule: DecisionRule, together: bool
) -> Attribution:
    """Answer where the known or the unknown texts are a table of frequencies. The default method is then Delta."""
    if given.method in (None, "auto"):
        given = msgspec.structs.replace(given, method="delta")
    options = attribution_options(**given.given())
    group = _GROUP_OF_ALL if together else None
    answers, candidates, note = attribute_by_frequencies(known, unknown, options, rule, group)
    name = str(known) if is_path(known) else "known"
    measures = _measure(answers, candidates)
    return Attribution(answers, {name: answers}, {name: measures} if measures else {}, note, None)


def _default_rule(problem: AttributionProblem) -> DecisionRule:
    """Return the rule that the input asks for. All problems of one folder ask for the same."""
    if problem.is_closed:
        return decision_rule(closed=True)
    return decision_rule(name_from=_PAN19_NAME_FROM if problem.is_pan19 else None)


def _learn_and_save(task: AttributionTask, material: SavedModel, parser: RememberingParser, path: str) -> None:
    """Learn the unknown texts' languages, or without any the known texts' main language, and save the model.

    This comes before the unknown texts are parsed, so that nothing of them is in the file.
    """
    for language in list(task.plans) or [task.main_language]:
        task.learn(language, parser.parse)
    if not task.plans:
        raise task.refusals[task.main_language]
    if task.options.encoder and not task.questions:
        # An encoder is meant for texts in another language, so the slow work for those is done now.
        task.prepare_for_other_languages(parser.parse)
    save_model(replace(material, parses=parser.parses, states=parser.states), path)


def _answer(
    problems: list[AttributionProblem],
    tasks: list[AttributionTask],
    parser: RememberingParser,
    rule: DecisionRule,
    explain: bool,
    against: str | None,
) -> Attribution:
    all_answers: list[Answer] = []
    by_problem = {}
    measures = {}
    for problem, task in zip(problems, tasks, strict=True):
        answers = task.answers(parser.parse, rule, explain, against)
        answers += [Answer.not_answered(unusable.text, unusable.reason) for unusable in problem.unusable]
        by_problem[problem.name] = answers
        all_answers += [_with_id_prefix(answer, problem.id_prefix) for answer in answers]
        if problem_measures := _measure(answers, task.candidates):
            measures[problem.name] = problem_measures

    note = attribution_note(tasks, rule, parser.label)
    explanation = None
    if explain:
        plans = [plan for task in tasks for plan in task.plans.values()]
        options = tasks[0].options
        patterns = find_patterns(all_answers)
        # The parser would make nothing of a passage with hidden words.
        if not options.word_filter:
            patterns = with_parsed_examples(patterns, options.models, parser.cache)
        explanation = Explanation(
            all_answers,
            patterns,
            note,
            rule,
            is_across=any(plan.is_across for plan in plans),
            has_background=any(plan.background for plan in plans),
            uses_encoder=any(plan.method.encoder for plan in plans),
            uses_subject=any(plan.method.with_subject for plan in plans),
            hidden_words=options.word_filter.describe(),
        )
    return Attribution(all_answers, by_problem, measures, note, explanation)


def _suggest_background(answers: list[Answer]) -> None:
    """Say that a background would help, if a text among few candidates was answered but got no name."""
    if any(not answer.author and 0 < len(answer.ranking) < _MANY_CANDIDATES for answer in answers):
        log.info(
            f"with so few candidates, texts by {_SUGGESTED_BACKGROUND_AUTHORS} or more other people of the same kind, "
            "given with --background, would let more texts be named"
        )


def _make_task(
    problem: AttributionProblem, together: bool, background: Background, options: AttributionOptions
) -> AttributionTask:
    unknown = problem.unknown
    if together:
        unknown = [replace(text, group=_GROUP_OF_ALL) for text in unknown]
    try:
        return AttributionTask(problem.known, unknown, background, options)
    except InputError as error:
        raise InputError(f"{problem.name}: {error}") from error


def _check_answerable(problems: list[AttributionProblem], tasks: list[AttributionTask]) -> None:
    """Warn about texts that cannot be answered, and raise if none can."""
    reasons = [str(error) for task in tasks for error in task.refusals.values()]
    reasons += [f"{text.where}: {text.reason}" for problem in problems for text in problem.unusable]
    if not any(task.plans for task in tasks):
        raise InputError(reasons[0] if reasons else "there are no unknown texts")
    warn_of_refusals(reasons)


def _with_id_prefix(answer: Answer, prefix: str) -> Answer:
    return replace(answer, text=replace(answer.text, id=prefix + answer.text.id))


def _measure(answers: list[Answer], candidates: list[str]) -> dict[str, object] | None:
    """Return accuracy and the like, or None unless every text has a true author.

    At least one true author must be a candidate, or be PAN's mark for an author who is not a candidate.
    """
    true_authors = [answer.text.author for answer in answers]
    if not all(true_authors) or set(true_authors).isdisjoint([*candidates, PAN_UNKNOWN_AUTHOR]):
        return None
    return attribution_measures(
        [author if author in candidates else None for author in true_authors],
        [answer.author for answer in answers],
        [answer.closest for answer in answers],
    )
