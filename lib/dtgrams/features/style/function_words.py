"""Map words to meanings that languages share, so that `aber`, `mais` and `but` count as the same word.

A class, or meaning, is the name that such words share. Two word lists lie beside this file. `function_words.toml` sorts
function words into classes. `general_words.toml` has words and phrases that belong to no particular subject, such as
`try` and `of course`. An entry `word/TAG` applies only to a word with that part-of-speech tag, and a phrase is written
with `_` between its words.
"""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files

from dtgrams.trees import Parse

# The class or meaning that stands for any word that is not in a list.
UNLISTED = "another word"
_MAX_PHRASE_WORDS = 4


@cache
def read_lexicons(list_name: str) -> dict[str, dict[str, str]]:
    """Return the list `function_words` or `general_words` as a mapping from language to entry to class."""
    path = files("dtgrams.features.style") / f"{list_name}.toml"
    lexicons: dict[str, dict[str, str]] = {}
    for language, classes in tomllib.loads(path.read_text(encoding="utf-8")).items():
        lexicons[language] = {}
        for class_name, entries in classes.items():
            for entry in entries.split():
                lexicons[language][entry] = class_name
    return lexicons


def function_word_classes(parse: Parse, language: str | None) -> list[str | None]:
    """Return each word's function-word class. It is None for other words, and in a language that has no list."""
    lexicon = read_lexicons("function_words").get(language or "", {})
    words = [word.lower() for word in parse.words]
    return [lexicon.get(f"{word}/{tag}") or lexicon.get(word) for word, tag in zip(words, parse.upos, strict=True)]


def general_words(parse: Parse, language: str | None) -> Iterator[tuple[str, range]]:
    """Split a text into listed phrases and single words, and yield the meaning and the word positions of each.

    The longest phrase wins. A single word is looked up by its form, and then by its lemma.
    """
    lexicon = read_lexicons("general_words").get(language or "", {})
    words = [word.lower() for word in parse.words]
    start = 0
    while start < len(words):
        phrase, size = _longest_phrase(words, start, lexicon)
        word = words[start]
        lemma = parse.lemmas[start].lower()
        tag = parse.upos[start]
        meaning = UNLISTED
        for entry in (phrase, f"{word}/{tag}", word, f"{lemma}/{tag}", lemma):
            if entry in lexicon:
                meaning = lexicon[entry].replace("_", " ")
                break
        yield meaning, range(start, start + size)
        start += size


def _longest_phrase(words: Sequence[str], start: int, lexicon: Mapping[str, str]) -> tuple[str, int]:
    """Return the longest listed phrase that begins at `start` and its number of words, or else ("", 1)."""
    for size in range(_MAX_PHRASE_WORDS, 1, -1):
        phrase_words = words[start : start + size]
        phrase = "_".join(phrase_words)
        if phrase in lexicon:
            # At the end of the text, there may be fewer words than `size`.
            return phrase, len(phrase_words)
    return "", 1
