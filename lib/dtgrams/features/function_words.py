"""Classes of function words that languages share: `aber`, `mais` and `but` are one."""

import tomllib
from functools import cache
from importlib.resources import files

from dtgrams.syntax.trees import Parse


@cache
def _lexicons() -> dict[str, dict[str, str]]:
    tables = tomllib.loads((files("dtgrams.features") / "function_words.toml").read_text(encoding="utf-8"))
    return {
        language: {word: name for name, words in classes.items() for word in words.split()}
        for language, classes in tables.items()
    }


def word_classes(parse: Parse, language: str | None) -> list[str | None]:
    """Each word's class, if it has one. A language without a list has no classes."""
    lexicon = _lexicons().get(language or "", {})
    words = map(str.lower, parse.words)
    return [lexicon.get(f"{word}/{tag}") or lexicon.get(word) for word, tag in zip(words, parse.upos, strict=True)]
