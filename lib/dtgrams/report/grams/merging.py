"""Merging the patterns that would tell a reader the same thing, such as the fragments of one word."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from dtgrams.report.grams.fragments import stands_for_word
from dtgrams.report.grams.pattern import Pattern


def join_fragments(patterns: Sequence[Pattern], words: Sequence[Pattern]) -> list[Pattern]:
    """Replace the fragments that stand for one of `words` with that word, and give it the sum of their weights."""
    others = []
    joined: dict[str, Pattern] = {}
    for pattern in patterns:
        word = _word_behind(pattern, words)
        if word is None:
            others.append(pattern)
        else:
            joined[word.gram] = _add_weight(joined.get(word.gram, word), pattern.weight, [pattern.gram])
    return others + list(joined.values())


def _word_behind(pattern: Pattern, words: Iterable[Pattern]) -> Pattern | None:
    if not pattern.is_fragment:
        return None
    matches = (word for word in words if stands_for_word(pattern.gram, pattern.all_rates, word.gram, word.all_rates))
    return next(matches, None)


def _add_weight(pattern: Pattern, weight: float, fragments: Sequence[str]) -> Pattern:
    all_fragments = list(dict.fromkeys([*pattern.fragments, *fragments]))
    return replace(pattern, weight=pattern.weight + weight, fragments=all_fragments)


def merge_equal_patterns(patterns: Iterable[Pattern]) -> list[Pattern]:
    """Keep the strongest of the patterns with one description, as when two blocks both count a word.

    A weaker one adds its weight only if its block's name starts with `words`. The result comes strongest first.
    """
    kept: dict[tuple[str, str], Pattern] = {}
    for pattern in _strongest_first(patterns):
        key = (pattern.language, pattern.gloss)
        if key not in kept:
            kept[key] = pattern
        elif pattern.block.startswith("words"):
            kept[key] = _add_weight(kept[key], pattern.weight, pattern.fragments)
    return _strongest_first(kept.values())


def without_overlaps(patterns: Iterable[Pattern]) -> list[Pattern]:
    """Drop each character n-gram that overlaps a stronger pattern. The patterns must come strongest first."""
    kept: list[Pattern] = []
    for pattern in patterns:
        if not (pattern.is_fragment and any(_overlaps(pattern, stronger) for stronger in kept)):
            kept.append(pattern)
    return kept


def _overlaps(fragment: Pattern, stronger: Pattern) -> bool:
    """Return whether a fragment is part of a stronger pattern, or is mostly found in the same words."""
    if _bare_text(fragment) in _bare_text(stronger):
        return True
    return bool(fragment.found_in) and fragment.found_in[0] in (stronger.gram, *stronger.found_in[:1])


def _bare_text(pattern: Pattern) -> str:
    """Return a pattern's gram in lower case, without spaces or masked letters at its ends."""
    return pattern.gram.strip(" *").lower()


def _strongest_first(patterns: Iterable[Pattern]) -> list[Pattern]:
    return sorted(patterns, key=lambda pattern: -abs(pattern.weight))
