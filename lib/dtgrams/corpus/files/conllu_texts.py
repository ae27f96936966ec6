"""Reading a CoNLL-U file as texts that bring their own dependency trees."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from dtgrams.corpus.files.conllu import (
    MAX_FILE_CHARS,
    ConlluSentence,
    read_conllu,
    read_sentence_lines,
    written_tokens,
)
from dtgrams.corpus.files.opening import read_text
from dtgrams.corpus.text.cleaning import mask_urls_and_users
from dtgrams.corpus.text.normal_form import normal_form
from dtgrams.corpus.text.spacing import MAYBE_SPACE, resolve_marks
from dtgrams.document import CONLLU_PARSER, Document
from dtgrams.errors import InputError
from dtgrams.trees import UNIVERSAL_TAGS, Parse

_BLANK_LINES = re.compile(r"\n\s*\n")
_WORD_LINE = re.compile(r"^[^#\s]", re.MULTILINE)
# A comment such as `# author = Austen` or `# newpar`. Some treebanks put `meta::` before a document's labels.
_COMMENT = re.compile(r"^#[ \t]*(?:meta::)?(newdoc|newpar|\w+)(?:[ \t_]+id)?[ \t]*(?:=(.*))?$", re.MULTILINE)

# A sentence's comments, by their lower-cased keys.
_Comments = dict[str, str]


def read_conllu_texts(path: str, name: str) -> list[Document]:
    """Return a file's documents, with the labels that its comments give. `name` is the id of one that has none.

    A document starts at `# newdoc`, and wherever a comment names another author.
    """
    content = read_text(path, MAX_FILE_CHARS)
    parse = read_conllu(content, path)
    if not parse.words:
        raise InputError(f"{path}: the file has no sentences")
    _check_tags(parse, path)
    parse = _with_clean_words(parse)
    sentences = read_sentence_lines(content, path)
    comments = list(_comments_by_sentence(content))
    shows_spacing = any(not line.has_space_after for sentence in sentences for line in sentence)

    bounds = [*_document_starts(comments), len(sentences)]
    first_words = list(accumulate(parse.sentence_lengths, initial=0))
    documents = []
    for number, (start, end) in enumerate(pairwise(bounds), start=1):
        labels = comments[start]
        text_id = labels.get("newdoc") or (f"{name} ({number})" if len(bounds) > 2 else name)
        try:
            document = Document(
                _text_of(sentences[start:end], comments[start:end], shows_spacing),
                language=labels.get("language") or None,
                author=labels.get("author") or None,
                id=text_id,
                work=labels.get("work") or None,
                group=labels.get("group") or None,
                parse=parse.slice_words(first_words[start], first_words[end], parse.sentence_lengths[start:end]),
                parser=CONLLU_PARSER,
                source=f"{path}, document {number}" if len(bounds) > 2 else path,
            )
        except InputError as error:
            raise InputError(f"{path}, document {number}: {error}") from error
        documents.append(document)
    return documents


def read_conllu_as_one_text(path: str, name: str) -> Document:
    """Return all of a file's documents as one text, as a folder's files are. Raise if they are by several authors."""
    documents = read_conllu_texts(path, name)
    if len({document.author for document in documents}) > 1:
        raise InputError(f"{path}: the file has texts by several authors; to read it, give its own path")
    text = "\n\n".join(document.text for document in documents)
    parse = Parse.joined([document.trees for document in documents])
    return replace(documents[0], text=text, parse=parse, id=name, source=path)


def _check_tags(parse: Parse, path: str) -> None:
    """Raise if the parts of speech are missing or of another scheme, which would make all patterns meaningless."""
    other_tags = [tag for tag in parse.upos if tag not in UNIVERSAL_TAGS]
    if 2 * len(other_tags) > len(parse.upos):
        raise InputError(f"{path}: the fourth column needs universal tags such as NOUN, but has '{other_tags[0]}'")


def _with_clean_words(parse: Parse) -> Parse:
    """Give the words the typography that cleaning gives the text, so that the two still match."""
    cleaned = {}
    for word in {*parse.words, *parse.lemmas}:
        # A hyphen that is a token would be taken for a dash, so ASCII is left as it is.
        cleaned[word] = mask_urls_and_users(word if word.isascii() else normal_form(word) or word)
    return replace(
        parse, words=[cleaned[word] for word in parse.words], lemmas=[cleaned[lemma] for lemma in parse.lemmas]
    )


def _comments_by_sentence(content: str) -> Iterator[_Comments]:
    """Yield the comments before each sentence, including those that a blank line parts from it."""
    comments: _Comments = {}
    for block in _BLANK_LINES.split(content):
        comments |= {key.lower(): value.strip() for key, value in _COMMENT.findall(block)}
        if _WORD_LINE.search(block):
            yield comments
            comments = {}


def _document_starts(comments: Sequence[_Comments]) -> Iterator[int]:
    author = None
    for index, labels in enumerate(comments):
        if index == 0 or "newdoc" in labels or labels.get("author", author) != author:
            author = labels.get("author")
            yield index


def _text_of(sentences: Sequence[ConlluSentence], comments: Sequence[_Comments], shows_spacing: bool) -> str:
    """Return the sentences as they were typed or, if the file does not say that, as their tokens spell them."""
    pieces = []
    for sentence, labels in zip(sentences, comments, strict=True):
        pieces.append("\n\n" if "newpar" in labels else " ")
        if labels.get("text"):
            pieces.append(labels["text"])
            continue
        tokens = [token.line for token in written_tokens(sentence)]
        if shows_spacing:
            pieces.append("".join(token.form + (" " if token.has_space_after else "") for token in tokens))
        else:
            pieces.append(resolve_marks(MAYBE_SPACE.join(token.form for token in tokens)))
    return mask_urls_and_users(normal_form("".join(pieces)))
