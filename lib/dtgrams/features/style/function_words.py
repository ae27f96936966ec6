"""Words that languages share by meaning: `aber`, `mais` and `but` are one."""

import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from dtgrams.syntax.trees import Parse

_LONGEST_PHRASE = 4


@cache
def lexicons(name: str) -> dict[str, dict[str, str]]:
    """For each language of one word list, each word's class."""
    tables = tomllib.loads((files("dtgrams.features.style") / f"{name}.toml").read_text(encoding="utf-8"))
    return {
        language: {word: name for name, words in classes.items() for word in words.split()}
        for language, classes in tables.items()
    }


def word_classes(parse: Parse, language: str | None) -> list[str | None]:
    """Each function word's class, and None for other words. A language without a list has no classes."""
    lexicon = lexicons("function_words").get(language or "", {})
    words = map(str.lower, parse.words)
    return [lexicon.get(f"{word}/{tag}") or lexicon.get(word) for word, tag in zip(words, parse.upos, strict=True)]


def general_words(parse: Parse, language: str | None) -> Iterator[tuple[str, range]]:
    """The meaning and the words of each phrase that belongs to no subject, such as `of course` or `try`."""
    lexicon = lexicons("general_words").get(language or "", {})
    words, place = [word.lower() for word in parse.words], 0
    while place < len(words):
        phrases = ((size, "_".join(words[place : place + size])) for size in range(_LONGEST_PHRASE, 1, -1))
        size, key = next(((size, key) for size, key in phrases if key in lexicon), (1, ""))
        word, lemma, tag = words[place], parse.lemmas[place].lower(), parse.upos[place]
        keys = (key, f"{word}/{tag}", word, f"{lemma}/{tag}", lemma)
        meaning = next((lexicon[key].replace("_", " ") for key in keys if key in lexicon), "another word")
        yield meaning, range(place, place + size)
        place += size
