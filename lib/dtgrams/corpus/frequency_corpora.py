"""Reading corpora of which some exist only as tables of word frequencies.

A table lists only some words. What it leaves out is unknown and not 0, so all corpora are reduced to the words that
every table has, and ordinary texts are counted in the same way.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dtgrams.corpus.entries import Corpus, corpus_name, is_path
from dtgrams.corpus.files.locations import locate
from dtgrams.corpus.reader import read_corpus, with_one_spelling
from dtgrams.corpus.repeats import describe_text
from dtgrams.corpus.tables.frequencies import read_frequency_table
from dtgrams.corpus.tables.number_grid import is_number_grid
from dtgrams.corpus.text.language import detect
from dtgrams.corpus.text.names import name_key
from dtgrams.corpus.text.words import HIDDEN_WORD, lower_case, word_list
from dtgrams.document import Document, WordShares
from dtgrams.errors import InputError
from dtgrams.language_codes import language_code
from dtgrams.progress import log

# The language of a table is that of its most frequent words.
_WORDS_TO_DETECT_LANGUAGE = 200
# If a table's shares add up to this, they are shares of its own words, and not of all words in its texts.
_WHOLE = 0.99
# The share of a text that a table's words typically cover may differ by this factor from what they cover in its own.
_MAX_COVERAGE_RATIO = 3
_TYPICAL_COVERAGE = 0.5
# Two rows are one text if this many of their frequencies agree to the precision that tables are saved with.
_WORDS_TO_COMPARE = 50
_SIGNIFICANT_DIGITS = 4
_MAX_NAMED_IN_LOG = 10


def has_frequency_table(*corpora: Corpus | None) -> bool:
    return any(map(is_number_grid, corpora))


def read_as_frequencies(corpus: Corpus, others: Sequence[Corpus], language: str | None) -> list[list[Document]]:
    """Return the documents of `corpus`, and of each of the `others`, all with `frequencies` of the same words.

    One of the corpora must be a table. If `corpus` is, one of the `others` may be the name of an author or a text in
    it, and then those texts are moved from the table to that corpus. Without a `language`, that of the words is used.
    """
    texts = _read(corpus)
    corpora = []
    for other in others:
        named = _texts_named(other, texts)
        texts = [text for text in texts if text not in named]
        corpora.append(named or _read(other))
    corpora = _with_same_words([texts, *corpora])

    words, shares = next(text for texts in corpora for text in texts).word_shares
    frequent = [words[index] for index in np.argsort(-shares)[:_WORDS_TO_DETECT_LANGUAGE]]
    language = language_code(language) if language else detect(" ".join(frequent))[0]
    return [[replace(text, language=language) for text in texts] for texts in corpora]


def known_rows(texts: Sequence[Document], name: str) -> list[Document]:
    """Return the texts that have an author, each once, and warn of the others. `name` is the corpus's in errors."""
    if not any(text.author for text in texts):
        raise InputError(f"{name}: no text has an author; name the texts like Author_Title, or add a column `author`")
    if nameless := [text.id for text in texts if not text.author]:
        listed = ", ".join(nameless[:_MAX_NAMED_IN_LOG])
        log.warning(f"{name}: {len(nameless):,} texts are left out, as their names give no author, such as {listed}")
    kept: dict[str, Document] = {}
    for text in filter(lambda text: text.author, texts):
        first = kept.setdefault(row_key(text), text)
        if first.author != text.author:
            raise InputError(f"{name}: {first.id} and {text.id} have the same frequencies, but different authors")
        if first is not text:
            log.warning(f"{name}: {first.id} and {text.id} have the same frequencies, so they count once")
    return list(kept.values())


def row_key(text: Document) -> str:
    """Return a key that two rows of the same text share."""
    shares = text.word_shares.shares
    largest = np.argsort(-shares, kind="stable")[:_WORDS_TO_COMPARE]
    return " ".join(f"{index}:{shares[index]:.{_SIGNIFICANT_DIGITS}g}" for index in sorted(largest))


def _read(corpus: Corpus) -> list[Document]:
    if is_number_grid(corpus):
        return with_one_spelling(read_frequency_table(corpus, corpus_name(corpus)))
    return read_corpus(corpus)


def _texts_named(name: Corpus, texts: Sequence[Document]) -> list[Document]:
    """Return a table's texts that have this name or author, unless it is the path of a file."""
    if not is_path(name) or not any(text.frequencies for text in texts):
        return []
    filesystem, path = locate(str(name))
    if filesystem.exists(path):
        return []
    named = [text for text in texts if name_key(str(name)) in (name_key(text.id), name_key(text.author or ""))]
    if not named:
        raise InputError(
            f"{str(name)[:300]}: no such file or folder, and no such author or text in the table, "
            f"whose texts have names such as {texts[0].id}"
        )
    return named


def _with_same_words(corpora: Sequence[Sequence[Document]]) -> list[list[Document]]:
    documents = [text for texts in corpora for text in texts]
    rows = [text.frequencies for text in documents if text.frequencies]
    # The rows of one table share one tuple of words.
    vocabularies = list({id(row.words): row.words for row in rows}.values())
    has_texts = len(rows) < len(documents)
    if len(vocabularies) == 1 and not has_texts:
        return [list(texts) for texts in corpora]

    spell = _as_in_texts if has_texts else str
    in_all_tables = set.intersection(*({spell(word) for word in words} for words in vocabularies)) - {HIDDEN_WORD}
    words = tuple(word for word in dict.fromkeys(map(spell, vocabularies[0])) if word in in_all_tables)
    if has_texts:
        words = tuple(word for word in words if word_list(word) == [word])
    column_by_word = {word: column for column, word in enumerate(words)}

    def shares_of(text: Document) -> np.ndarray:
        own_words, own_shares = text.frequencies or _count_words(text.text)
        columns = [column_by_word.get(spell(word), len(words)) for word in own_words]
        return np.bincount(columns, own_shares, minlength=len(words) + 1)[:-1]

    shares = {text: shares_of(text) for text in documents}
    _make_comparable(shares, vocabularies[0])
    log.info(f"the texts are compared on the {len(words):,} words that can be counted in all of them")
    return [
        [replace(text, text="", parse=None, frequencies=WordShares(words, shares[text])) for text in texts]
        for texts in corpora
    ]


def _as_in_texts(word: str) -> str:
    """Spell a table's word as a text's is counted. R's `read.csv` puts a dot after `in`, `if` and `for`."""
    return lower_case(word).removesuffix(".")


def _count_words(text: str) -> WordShares:
    counts = Counter(word_list(text))
    return WordShares(tuple(counts), np.array(list(counts.values())) / max(1, counts.total()))


def _make_comparable(shares: dict[Document, np.ndarray], first_words: Sequence[str]) -> None:
    """Rescale each document's shares of the common words if need be, and raise if they are of other things.

    `first_words` are the words of the first table, which the rest must agree with.
    """
    first_table = [text for text in shares if text.frequencies and text.frequencies.words is first_words]
    own_coverage = np.median([text.word_shares.shares.sum() for text in first_table])
    coverage = np.median([shares[text].sum() for text in first_table])
    if 2 * coverage < own_coverage:
        raise InputError(
            f"most of what {describe_text(first_table[0])} counts is missing from the other input; a table must "
            "have the same words as another table, and single words to be compared with texts"
        )
    is_of_own_words = any(text.frequencies and text.frequencies.shares.sum() > _WHOLE for text in shares)
    lowest = min(coverage, _TYPICAL_COVERAGE) / _MAX_COVERAGE_RATIO
    highest = np.inf if is_of_own_words else coverage * _MAX_COVERAGE_RATIO
    for text, row in shares.items():
        if not lowest <= row.sum() <= highest:
            raise InputError(
                f"{describe_text(text)}: the table's words make up {row.sum():.0%} of it, against {coverage:.0%} "
                "of the table's own texts; is it in another language, or on another scale?"
            )
        if is_of_own_words:
            row /= row.sum()
