"""Make Spark NLP's tokenizer and a treebank agree on where words begin and end.

Spark NLP's tokenizer follows rules and learns nothing, so its rules are derived from the treebank: which clitics it
splits off (such as English `n't` and French `l'`), and whether it splits at hyphens. No rule can turn a contraction
such as German `im` into `in dem`, so the treebank is changed to have such a token as one word.
"""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from dtgrams.corpus.files.conllu import ConlluSentence, written_tokens
from dtgrams.syntax.treebank import Treebank
from dtgrams.trees import Word, find_cycle

# Java patterns for a letter, combining mark or digit, and for any other character.
_LETTER = r"[\p{L}\p{M}\p{N}]"
_SYMBOL = r"[^\p{L}\p{M}\p{N}]"
# Only a word with an apostrophe can be a clitic: like `l'` or `n't`, or like `'s`.
_CLITIC = re.compile(r"\w+'\w?|'\w+")
_HYPHENATED_WORD = re.compile(r"\w+-\w+")
_MIN_CLITIC_COUNT = 5


class _RuleToken(NamedTuple):
    """A token that the rules can produce, with the ids of the treebank's words that it covers."""

    form: str
    word_ids: range


def split_pattern(clitics: Iterable[str] = (), at_hyphens: bool = False) -> str:
    """Return a Java pattern that matches the empty places between tokens, within text that has no spaces.

    Args:
        clitics: Forms to split off. One that ends in an apostrophe begins a written word, and any other ends one.
        at_hyphens: Whether to split a word such as `well-known`.
    """
    inner_symbol = "[.']" if at_hyphens else "[.'-]"
    never_split = [
        # Within a run such as `...`, `--`, `?!` or `**`.
        *(rf"(?<={symbol})(?={symbol})" for symbol in (r"\.", "-", "[!?]", r"\*")),
        # On either side of a symbol between letters, as in `e.g` and `aujourd'hui`.
        rf"(?<={_LETTER})(?={inner_symbol}{_LETTER})|(?<={_LETTER}{inner_symbol})(?={_LETTER})",
        # Within a number such as `3,000` or `7:45`.
        r"(?<=\d)(?=[,:]\d)|(?<=\d[,:])(?=\d)",
        # Before a combining mark, or between the two UTF-16 halves of an emoji, where Java also tries to match.
        r"(?=[\x{DC00}-\x{DFFF}\p{M}])",
    ]
    next_to_symbol = rf"(?:(?={_SYMBOL})|(?<={_SYMBOL}))"
    split_places = [f"{next_to_symbol}(?!{'|'.join(never_split)})"]
    for clitic in sorted(clitics):
        if clitic.endswith("'"):
            split_places.append(rf"(?<=\b{clitic})(?={_LETTER})")
        else:
            split_places.append(rf"(?<={_LETTER})(?={clitic}(?!{_LETTER}))")
    # The flags make the clitics match in either case, beyond ASCII too.
    return "(?iu)" + "|".join(split_places)


def split_pattern_for(treebank: Treebank) -> str:
    """Return a `split_pattern` that splits off the treebank's usual clitics, and at hyphens if it mostly does."""
    # How often each word is written together with another, with no space between them.
    attached_words: Counter[str] = Counter()
    split_hyphens = 0
    unsplit_hyphens = 0
    for sentence in treebank.sentences:
        for token, next_token in pairwise(written_tokens(sentence)):
            form = token.line.form
            next_form = next_token.line.form
            touches_next_word = not token.line.has_space_after and next_form[-1].isalpha()
            # `expansion` has the words of a multiword token, such as `do` and `n't`, and is empty for any other token.
            if token.expansion:
                attached_words.update(token.expansion)
            elif touches_next_word and form[0].isalpha():
                attached_words.update([form, next_form])
            if form == "-" and touches_next_word:
                split_hyphens += 1
            elif _HYPHENATED_WORD.fullmatch(form):
                unsplit_hyphens += 1
    frequent_words = {form.lower() for form, count in attached_words.items() if count >= _MIN_CLITIC_COUNT}
    clitics = [form for form in frequent_words if _CLITIC.fullmatch(form)]
    return split_pattern(clitics, at_hyphens=split_hyphens > unsplit_hyphens)


def retokenized_sentences(treebank: Treebank) -> list[list[Word]]:
    """Return the treebank's sentences as the tokenizer would split them, for training the other annotators.

    A multiword token that no rule can split becomes one word. If the merged heads form a cycle, the sentence is
    left out.
    """
    sentences = []
    for sentence in treebank.sentences:
        words = _merge_multiword_tokens(sentence)
        heads = [word.head for word in words]
        if not find_cycle([0, *heads]):
            sentences.append(words)
    return sentences


def _merge_multiword_tokens(sentence: ConlluSentence) -> list[Word]:
    """Return a word for each token that the rules produce, with the heads renumbered."""
    line_by_id = {int(line.id): line for line in sentence if line.is_word}
    tokens = _rule_tokens(sentence)
    # The head 0 stands for the root, before and after.
    new_id_by_old = {0: 0}
    for new_id, token in enumerate(tokens, start=1):
        for old_id in token.word_ids:
            new_id_by_old[old_id] = new_id

    words = []
    for token in tokens:
        # A merged token is annotated like the first of its words whose head lies outside the token.
        lines = (line_by_id[old_id] for old_id in token.word_ids)
        line = next(line for line in lines if int(line.head) not in token.word_ids)
        head = new_id_by_old[int(line.head)]
        words.append(Word(_without_spaces(token.form), _without_spaces(line.lemma), line.upos, "_", head, line.deprel))
    return words


def _rule_tokens(sentence: ConlluSentence) -> list[_RuleToken]:
    """Return a sentence's tokens, with multiword tokens split only where the rules for clitics can split them."""
    tokens = []
    for line, expansion in written_tokens(sentence):
        first_id = int(line.id.partition("-")[0])
        if not expansion:
            tokens.append(_RuleToken(line.form, range(first_id, first_id + 1)))
        elif "'" in line.form and "".join(expansion) == line.form:
            for word_id, form in enumerate(expansion, start=first_id):
                tokens.append(_RuleToken(form, range(word_id, word_id + 1)))
        else:
            tokens.append(_RuleToken(line.form, range(first_id, first_id + len(expansion))))
    return tokens


def _without_spaces(text: str) -> str:
    """Replace the spaces in a word such as `3 000` by underscores. The tokenizer never leaves a space in a token."""
    return "_".join(text.split())
