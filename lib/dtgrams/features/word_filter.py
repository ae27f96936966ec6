"""Hiding words from every method: by a word list, by a stop list, as pronouns, or as content words.

A hidden word is replaced with `HIDDEN_WORD`, in the text and in its trees. It keeps its place, so that the relative
frequencies of the other words stay as they were, as in stylo. Texts are parsed before their words are hidden.
"""

import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files

import numpy as np
import regex

from dtgrams.corpus.files.word_lists import WordList, read_word_list
from dtgrams.corpus.text.words import HIDDEN_WORD, UNSPACED_CHARACTER, WORD, lower_case, word_list
from dtgrams.document import Document, WordShares
from dtgrams.errors import InputError, LanguageError, SettingsError
from dtgrams.features.names import WORDS_FEATURE
from dtgrams.features.vectors.frequent import DEFAULT_WORDS, MIN_WORDS
from dtgrams.progress import log
from dtgrams.syntax.alignment import Span, word_spans
from dtgrams.trees import CONTENT_TAGS, Parse

_UNSPACED = regex.compile(UNSPACED_CHARACTER)


@dataclass(frozen=True)
class WordFilter:
    """Which words are hidden. A word is hidden if any of the four rules hides it. Without any rule, this is false.

    Attributes:
        word_list: The only words that stay visible, unless it is empty.
        stop_list: Words that are hidden.
        delete_pronouns: Whether the pronouns of the text's language are hidden.
        mask_content: Whether the words that the parser tags with one of `CONTENT_TAGS` are hidden.
    """

    word_list: frozenset[str] = frozenset()
    stop_list: frozenset[str] = frozenset()
    delete_pronouns: bool = False
    mask_content: bool = False

    @classmethod
    def of(
        cls,
        word_list: WordList | None = None,
        stop_list: WordList | None = None,
        delete_pronouns: bool | None = None,
        mask_content: bool | None = None,
    ) -> "WordFilter":
        """Return the filter for a user's options, and read any list that is a file."""
        return cls(
            frozenset(() if word_list is None else read_word_list(word_list, "--word-list")),
            frozenset(() if stop_list is None else read_word_list(stop_list, "--stop-list")),
            bool(delete_pronouns),
            bool(mask_content),
        )

    def __bool__(self) -> bool:
        return bool(self.options)

    @property
    def options(self) -> str:
        """The options that were given, as a message names them."""
        return " and ".join(f"--{name.replace('_', '-')}" for name, value in vars(self).items() if value)

    def vocabulary_size(self, feature: str | None) -> int:
        """Return how many of a feature's most frequent grams are used by default: for words, a whole word list."""
        if self.word_list and feature in (None, WORDS_FEATURE):
            return max(MIN_WORDS, len(self.word_list))
        return DEFAULT_WORDS

    def check_comparison(self, languages: Sequence[str], uses_statistics: bool = False) -> None:
        """Raise if texts in these languages cannot be compared with their words hidden.

        `uses_statistics` says whether the method relies on what is usual in a language, which hiding would change.
        """
        if self and len(languages) > 1:
            raise LanguageError(f"{self.options} cannot be used to compare texts in {' and '.join(languages)}")
        if self and uses_statistics:
            raise SettingsError(f"{self.options} cannot go with the adapted method, which has its own lists of words")
        self._hidden_in(languages[0])

    def hides(self, language: str | None) -> Callable[[str], bool]:
        """Return a test of whether a lower-cased word is hidden by a list. It knows nothing of `mask_content`."""
        hidden = self._hidden_in(language)
        if self.word_list:
            visible = self.word_list - hidden
            return lambda word: word not in visible
        return hidden.__contains__

    def apply(self, document: Document) -> Document:
        """Return a text with its words hidden. Any trees must match the text, and `mask_content` needs trees."""
        if not self:
            return document
        if document.frequencies:
            words, columns = _visible_columns(self, tuple(document.frequencies.words), document.language)
            return replace(document, frequencies=WordShares(words, document.frequencies.shares[columns]))
        is_listed = _characters_of_words(document.text, self.hides(document.language))
        if not document.parse and not self.mask_content:
            return replace(document, text=_hide_in_text(document.text, is_listed))
        spans = word_spans(document.text, document.trees)
        is_hidden = is_listed | _content_characters(document, spans) if self.mask_content else is_listed
        parse = self._hide_in_trees(document, spans, is_listed)
        return replace(document, text=_hide_in_text(document.text, is_hidden), parse=parse)

    def report(self, documents: Sequence[Document]) -> None:
        """Log how much `apply` has hidden in some texts, and raise if that is everything."""
        if not self:
            return
        if documents[0].frequencies:
            log.info(f"with {self.options}, {len(documents[0].frequencies.words):,} of the table's words are left")
            return
        hidden_count = 0
        word_count = 0
        for document in documents:
            words = word_list(document.text)
            hidden_count += words.count(HIDDEN_WORD)
            word_count += len(words)
        if hidden_count == word_count:
            raise InputError(f"with {self.options}, no word of the texts is left")
        log.info(f"with {self.options}, {hidden_count / word_count:.1%} of the words are hidden")

    def describe(self) -> str:
        """Return a sentence for a result's paragraph on its method, or an empty string if nothing is hidden."""
        kinds = []
        if self.word_list:
            kinds.append(f"the words that are not in a list of {len(self.word_list):,}")
        if self.stop_list:
            kinds.append(f"the words in a stop list of {len(self.stop_list):,}")
        if self.delete_pronouns:
            kinds.append("personal, possessive and reflexive pronouns")
        if self.mask_content:
            kinds.append("the words that the parser tagged as nouns, names, full verbs, adjectives or numbers")
        if not kinds:
            return ""
        return f"Some words were hidden before anything was compared: {'; '.join(kinds)}."

    def _hidden_in(self, language: str | None) -> frozenset[str]:
        return self.stop_list | _pronouns_of(str(language)) if self.delete_pronouns else self.stop_list

    def _hide_in_trees(self, document: Document, spans: Sequence[Span], is_listed: np.ndarray) -> Parse:
        """Hide the parser's words by where they stand in the text, since it splits `didn't` otherwise than a list."""
        parse = document.trees
        listed_before = _running_count(is_listed)
        forms = list(parse.words)
        lemmas = list(parse.lemmas)
        for index, (start, end) in enumerate(spans):
            if listed_before[end] > listed_before[start] or (self.mask_content and parse.upos[index] in CONTENT_TAGS):
                forms[index] = HIDDEN_WORD
                lemmas[index] = HIDDEN_WORD
        return replace(parse, words=forms, lemmas=lemmas)


def _characters_of_words(text: str, hides: Callable[[str], bool]) -> np.ndarray:
    """Mark the characters of the words that `hides` accepts."""
    is_marked = np.zeros(len(text), dtype=bool)
    for word in WORD.finditer(lower_case(text)):
        if hides(word[0]):
            is_marked[word.start() : word.end()] = True
    return is_marked


def _running_count(is_marked: np.ndarray) -> np.ndarray:
    """Return the number of marked characters before each position, including the text's end."""
    return np.append(0, is_marked.cumsum())


def _hide_in_text(text: str, is_hidden: np.ndarray) -> str:
    """Replace each word that has a hidden character."""
    hidden_before = _running_count(is_hidden)

    def hide(word: regex.Match[str]) -> str:
        if hidden_before[word.end()] == hidden_before[word.start()]:
            return word[0]
        # Without spaces, two hidden characters of a script such as Chinese would become one word.
        return f" {HIDDEN_WORD} " if _UNSPACED.match(word[0]) else HIDDEN_WORD

    return WORD.sub(hide, text)


@lru_cache(maxsize=1)
def _visible_columns(
    word_filter: WordFilter, words: tuple[str, ...], language: str | None
) -> tuple[tuple[str, ...], list[int]]:
    """Return the words of a table of frequencies that stay visible, and their indices."""
    if word_filter.mask_content:
        raise SettingsError("--mask-content needs texts to parse; with a table of frequencies, use --word-list")
    hides = word_filter.hides(language)
    columns = [index for index, word in enumerate(words) if not any(map(hides, word_list(word) or [word]))]
    if not columns:
        raise InputError(f"with {word_filter.options}, no word of the table is left")
    return tuple(words[index] for index in columns), columns


def _content_characters(document: Document, spans: Sequence[Span]) -> np.ndarray:
    """Mark the characters of a parsed text that are not surely those of a function word."""
    is_function = np.zeros(len(document.text), dtype=bool)
    is_content = np.zeros(len(document.text), dtype=bool)
    for (start, end), tag in zip(spans, document.trees.upos, strict=True):
        # One written word may stand for words of both kinds, as Spanish `dámelo` does.
        if tag in CONTENT_TAGS:
            is_content[start:end] = True
        elif tag != "PUNCT":
            is_function[start:end] = True
    return is_content | ~is_function


@cache
def _pronouns_of(language: str) -> frozenset[str]:
    lists = tomllib.loads((files("dtgrams.features") / "pronouns.toml").read_text(encoding="utf-8"))
    if language not in lists:
        raise LanguageError(
            f"--delete-pronouns has lists for {', '.join(lists)}, but not for '{language}'; "
            "give that language's pronouns with --stop-list"
        )
    return frozenset(lists[language].split())
