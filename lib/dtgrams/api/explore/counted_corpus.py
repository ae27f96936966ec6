"""Read a corpus for `explore`, parse it if the feature needs dependency trees, and count its grams.

A gram is one thing that the feature counts, such as a word. An `Item` is a text with its grams. A group is the texts
that share a value in the column that the user chose, by default an author's texts.
"""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from dtgrams.api.parsing import CorpusParser
from dtgrams.corpus.entries import Corpus
from dtgrams.corpus.files.word_lists import WordList
from dtgrams.corpus.frequency_corpora import has_frequency_table, read_as_frequencies
from dtgrams.corpus.languages import assign_languages
from dtgrams.corpus.reader import column_values, read_corpus
from dtgrams.corpus.text.names import name_key
from dtgrams.document import Document
from dtgrams.errors import InputError, SettingsError
from dtgrams.exploration.items import Item, make_items
from dtgrams.exploration.space import main_languages
from dtgrams.features.grams import find_gram_names
from dtgrams.features.names import WORDS_FEATURE, feature_named
from dtgrams.features.word_filter import WordFilter
from dtgrams.language_codes import language_name
from dtgrams.report.citations import abbreviated_list, join_with_and

# In a corpus of several languages, words would show only which language each text is in. This feature counts small
# patterns of part-of-speech tags in dependency trees, and those tags are the same in all languages.
_DEFAULT_FEATURE_ACROSS_LANGUAGES = "pq-2-2-upos"
# A second language changes the default feature only if it has this share of the texts, and not for a few stray ones.
_MIN_SECOND_LANGUAGE_SHARE = 0.1
# This bounds the memory: a gram's id takes 8 bytes, and a feature has up to one gram for each character.
_MAX_CHARS = 300_000_000
# The error for an unknown group lists at most this many of the groups that exist.
_MAX_GROUPS_NAMED = 20

# One group's name, a list of names, or several names separated by commas.
GroupNames = str | Sequence[str]


class CountedCorpus:
    """A corpus, and the unknown texts that come with it, with one feature's grams counted in each text.

    Args:
        corpus: The texts that may have groups.
        unknown: More corpora, whose texts get no group.
        by: The column whose values are the groups.
        feature: What is counted. By default it is chosen to suit the corpus's languages.
        models: The parser's models, if the feature needs trees.
        language: The language of all texts. By default each text's language is detected.
        cache: A folder that keeps parses for later calls.
        word_list: The only words that are counted, as a file's path or a list. Every other word is hidden.
        stop_list: Words to hide, as a file's path or a list.
        delete_pronouns: Whether to hide personal, possessive and reflexive pronouns.
        mask_content: Whether to hide nouns, names, full verbs, adjectives and numbers. This needs the parser.

    Attributes:
        is_table: Whether the texts are known only by their frequencies, and so cannot be cut into parts.
        word_filter: The words that are hidden in `texts`.
        feature: The feature that was counted.
        texts: The documents that were kept, known ones first.
        items: An `Item` for each of `texts`.
        standardised_languages: The languages that each get their own z-scores. It is empty unless there are several
            and the feature is shared between languages, as parts of speech are.
        remarks: Warnings about the languages, for a reader of the results.
        models_label: The parser's models in words, or an empty string if nothing was parsed.
    """

    def __init__(
        self,
        corpus: Corpus,
        unknown: Sequence[Corpus] = (),
        *,
        by: str = "author",
        feature: str | None = None,
        models: str | None = None,
        language: str | None = None,
        cache: str | None = None,
        word_list: WordList | None = None,
        stop_list: WordList | None = None,
        delete_pronouns: bool = False,
        mask_content: bool = False,
    ) -> None:
        # The feature `life` is a vector of statistics on vocabulary richness.
        if feature and feature_named(feature).kind == "life":
            raise SettingsError("life has no grams to count; choose a feature such as words, char-3 or pq-2-3-upos")
        self.by = by.lower()
        self.word_filter = WordFilter.of(word_list, stop_list, delete_pronouns, mask_content)
        self.is_table = has_frequency_table(corpus, *unknown)
        if self.is_table:
            if feature not in (None, WORDS_FEATURE):
                raise SettingsError(f"'{feature}' cannot be counted in a table of frequencies, which is used as it is")
            known_texts, *unknown_texts = read_as_frequencies(corpus, unknown, language)
        else:
            known_texts, *unknown_texts = map(read_corpus, [corpus, *unknown])
        texts, groups = _texts_and_groups(known_texts, unknown_texts, self.by)
        texts = assign_languages(texts, language)

        min_share = 0 if feature else _MIN_SECOND_LANGUAGE_SHARE
        languages = main_languages([text.language for text in texts], min_share)
        is_multilingual = len(languages) > 1
        default_feature = _DEFAULT_FEATURE_ACROSS_LANGUAGES if is_multilingual else WORDS_FEATURE
        self.feature = feature or default_feature
        if self.word_filter and feature_named(self.feature).is_shared_by_languages:
            raise SettingsError(f"{self.word_filter.options} would have no effect, as '{self.feature}' counts no words")
        self.standardised_languages: list[str] = []
        if is_multilingual and feature_named(self.feature).is_shared_by_languages:
            self.standardised_languages = languages
        self.remarks = self._language_remarks(texts, languages)

        if self.standardised_languages:
            # The other languages have too few texts to get z-scores of their own.
            kept = [index for index, text in enumerate(texts) if text.language in self.standardised_languages]
            texts = [texts[index] for index in kept]
            groups = [groups[index] for index in kept]
        parser = CorpusParser(cache)
        if feature_named(self.feature).needs_parse or (mask_content and not self.is_table):
            texts = parser.parse(texts, models or "auto")
        self.models_label = parser.label
        self.texts = [self.word_filter.apply(text) for text in texts]
        self.word_filter.report(self.texts)
        self.items = make_items(self.texts, groups, self.feature)

    def vocabulary_size(self, words: int | None) -> int:
        """Return the number of most frequent grams to use, given the user's option, which may be None."""
        return self.word_filter.vocabulary_size(self.feature) if words is None else words

    def gram_names(self, ids: np.ndarray) -> list[str]:
        """Return the text of the grams with these ids, such as `upon` or `VERB NOUN`."""
        return find_gram_names(ids, self.texts, self.feature)

    def groups_by_size(self) -> list[str]:
        """Return the groups' names, starting with the group that has the most words."""
        words_by_group = Counter[str]()
        for item in self.items:
            if item.group:
                words_by_group[item.group] += item.words
        return sorted(words_by_group, key=lambda group: (-words_by_group[group], group))

    def find_groups(self, names: GroupNames) -> list[str]:
        """Look up group names in any letter case, and return the corpus's spelling: `austen` gives `Austen`.

        Raise `SettingsError` if no group has one of the names.
        """
        groups = self.groups_by_size()
        group_by_key = {name_key(group): group for group in groups}
        if isinstance(names, str):
            # One group's name may itself have a comma, as in "Austen, Jane".
            names = [names] if name_key(names) in group_by_key else names.split(",")
        matched = []
        for name in names:
            if name_key(name) not in group_by_key:
                existing = abbreviated_list(sorted(groups), _MAX_GROUPS_NAMED) or "none"
                raise SettingsError(f"no text has the {self.by} '{name}'; there are {existing}")
            matched.append(name if name in groups else group_by_key[name_key(name)])
        return matched

    def find_item(self, name: str) -> Item:
        """Return the text that has this name in the figures, this id, or this file. Raise if there is none."""
        for item, text in zip(self.items, self.texts, strict=True):
            if name in (item.name, text.id):
                return item
            if text.source and Path(name).resolve() == Path(text.source).resolve():
                return item
        # The name is cut short in case the user passed a whole text in its place.
        raise SettingsError(
            f"'{name[:60]}' is neither a file nor the name of a text; the texts have names such as {self.items[0].name}"
        )

    def _language_remarks(self, texts: list[Document], languages: list[str]) -> list[str]:
        """Return a warning if texts are left out for their language, or if language will matter more than style.

        `languages` are the corpus's main languages: those that have enough texts.
        """
        if len(languages) > 1 and not self.standardised_languages:
            names = join_with_and([language_name(language) for language in languages])
            return [f"These texts are in {names}, and with '{self.feature}' the language decides where each lies."]
        strays = [f"{text.id} ({text.language})" for text in texts if text.language not in languages]
        if not strays or not languages:
            return []
        if self.standardised_languages:
            return [f"Left out, as their languages have too few texts: {abbreviated_list(strays)}."]
        return [f"In another language than the rest, which sets them apart: {abbreviated_list(strays)}."]


def is_file_outside(name: object, corpora: Sequence[Corpus]) -> bool:
    """Return whether `name` is the path of a file that is not in any of the corpora, and so must be read separately."""
    if not isinstance(name, str | PathLike) or not os.path.isfile(name):
        return False
    corpus_paths = [Path(corpus).resolve() for corpus in corpora if isinstance(corpus, str | PathLike)]
    return not any(Path(name).resolve().is_relative_to(path) for path in corpus_paths)


def _texts_and_groups(
    known: Sequence[Document], unknown: Sequence[Sequence[Document]], by: str
) -> tuple[list[Document], list[str | None]]:
    """Return the known texts followed by the unknown ones, and each text's group, which is None for an unknown one."""
    texts = list(known)
    # `column_values` raises if no text has a value, but a corpus without any authors is allowed.
    groups = [text.author for text in texts] if by == "author" else column_values(texts, by)
    for unknown_corpus in unknown:
        for text in unknown_corpus:
            # Texts of one work, such as a novel, may be joined for the figures. An unknown text must stay by itself.
            texts.append(replace(text, work=None))
            groups.append(None)
    total_chars = sum(len(text.text) for text in texts)
    if total_chars > _MAX_CHARS:
        raise InputError(f"the texts have {total_chars:,} characters, and the limit for pictures is {_MAX_CHARS:,}")
    return texts, groups
