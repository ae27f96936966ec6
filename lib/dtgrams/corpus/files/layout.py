"""Working out from file names which files of a corpus folder are texts, who wrote each, and why others are left out.

A text's author is the subfolder that it lies in, or the start of a name such as `Austen_Emma.txt`. Its work (the book
or series that it belongs to) is the rest of such a name, or the middle folder in `AUTHOR/WORK/chapter.txt`. Where
the name of a TEI file gives no author, its header does when the file is read.
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from dtgrams.corpus.files.formats import (
    COMPRESSION_SUFFIXES,
    CONLLU_REASON,
    CONLLU_SUFFIXES,
    PLAIN_TEXT_SUFFIXES,
    TEXT_SUFFIXES,
    UNSUPPORTED_TEXT_SUFFIXES,
    XML_SUFFIXES,
    is_named_like_a_dump,
    is_table,
    suffix_of,
    why_unsupported,
)
from dtgrams.corpus.text.names import author_name, name_key
from dtgrams.progress import log

# The corpora of Murauer and Specht (2021) have one comment in each file, named `AUTHOR/LANGUAGE/NUMBER.json`.
_SINGLE_COMMENT_FILE = re.compile(r"[^/]+/[^/]+/\d+\.json")
# The name, without its suffix, of a README (in several languages), a licence and the like.
_DOCUMENTATION_STEM = re.compile(
    r"[\W\d_]*(?:read[ _-]?me(?![a-z]).*|lies[ _-]?mich|lisez[ _-]?moi|l[eé]eme|leesmij|leia[ _-]?me"
    r"|licen[cs]e|copying|changelog|citation|credits|sources)",
    re.IGNORECASE,
)
_LANGUAGE_CODE = re.compile("[a-z]{2}")
_MAX_NAMES_IN_WARNING = 200

NO_AUTHOR_REASON = "no author: put it in a subfolder, or name it Author_Title"
# A dump is a file of Reddit comments, with a name such as `RC_2020-01`.
_DUMP_NAME_REASON = "named like a dump: if it is one, name it .jsonl"


class TextFile(NamedTuple):
    """A file that holds one text.

    Attributes:
        name: Its path relative to the corpus folder.
        author: The author whom that path gives.
        work: The work that it gives.
        prefers_header: Whether an author in the file's TEI header takes the place of `author`.
    """

    name: str
    author: str | None = None
    work: str | None = None
    prefers_header: bool = False


class Layout(NamedTuple):
    """The files of a corpus folder, by kind.

    Attributes:
        texts: The files that hold one text each, sorted by name.
        tables: The names of the files that hold a text in each row.
        left_out: The name of every other file, with the reason why it is not read.
    """

    texts: list[TextFile]
    tables: list[str]
    left_out: dict[str, str]


def layout_of(names: Iterable[str], *, authors: bool, conllu: bool = False) -> Layout:
    """Sort a folder's files into texts, tables and others, and give each text its author and work.

    Args:
        names: The files' paths, relative to the folder.
        authors: Whether every text needs an author. If so, a text without one is left out.
        conllu: Whether CoNLL-U files are texts.
    """
    names = list(names)
    text_stems = {_path_without_suffixes(name) for name in names if suffix_of(name) in TEXT_SUFFIXES}
    tables = []
    left_out = {}
    nested_texts = []
    top_level_texts = []
    for name in names:
        if _holds_rows(name, authors):
            tables.append(name)
        elif suffix_of(name) in CONLLU_SUFFIXES and not conllu:
            left_out[name] = CONLLU_REASON
        elif suffix_of(name) in CONLLU_SUFFIXES and _path_without_suffixes(name) in text_stems:
            left_out[name] = "the text of the same name is read; to use these trees, put them in a folder of their own"
        elif reason := _why_not_a_text(name):
            left_out[name] = reason
        elif "/" in name:
            nested_texts.append(TextFile(name, author_name(name.split("/")[0])))
        else:
            top_level_texts.append(_parse_author_and_title(name))

    top_level_texts = _drop_doubtful_authors(top_level_texts, nested_texts, bool(tables), authors)
    texts = []
    # Beside authors' subfolders, tables or many other texts, an XML file is more likely to be their metadata.
    xml_count = sum(suffix_of(text.name) in XML_SUFFIXES for text in top_level_texts)
    if not nested_texts and 2 * xml_count > len(top_level_texts) + len(tables):
        top_level_texts = [_with_header_preferred(text) for text in top_level_texts]
    for text in _assign_works(nested_texts) + top_level_texts:
        if text.author or text.prefers_header or not authors:
            texts.append(text)
        else:
            left_out[text.name] = _DUMP_NAME_REASON if is_named_like_a_dump(text.name) else NO_AUTHOR_REASON
    return Layout(sorted(texts), tables, left_out)


def warn_of_numbered_authors(folder: str, texts: Sequence[TextFile]) -> None:
    """Warn if the files' names seem to start with a catalogue number, which has been taken for the author."""
    authors = [text.author for text in texts if text.author and "/" not in text.name and not text.prefers_header]
    if len(set(authors)) == len(authors) > 2 and all(map(has_digit, authors)):
        log.warning(
            f"{folder}: each file has come out as an author of its own, such as {authors[0]}, since names are read "
            "as Author_Title. If that is wrong, rename the files, or put each author's in a subfolder"
        )


def report_left_out(folder: str, left_out: Mapping[str, str]) -> None:
    """Warn about files that are not read, with one warning for each reason. `left_out` maps names to reasons."""
    names_by_reason = defaultdict(list)
    for name, reason in sorted(left_out.items()):
        names_by_reason[reason].append(name)
    for reason, names in names_by_reason.items():
        listed = ", ".join(names[:_MAX_NAMES_IN_WARNING])
        if len(names) > _MAX_NAMES_IN_WARNING:
            listed += f" and {len(names) - _MAX_NAMES_IN_WARNING:,} more"
        log.warning(f"{folder}: not read: {listed} ({reason})")


def _holds_rows(name: str, needs_authors: bool) -> bool:
    """Return whether a file is taken for a table, with a text in each row."""
    # Some people name JSON lines `.txt`, and hardly anyone compresses a single text, so `x.txt.gz` may be a table.
    is_compressed_text = name.lower().endswith(COMPRESSION_SUFFIXES) and suffix_of(name) in PLAIN_TEXT_SUFFIXES
    if needs_authors and "/" not in name and is_compressed_text:
        return True
    return is_table(name) and not _SINGLE_COMMENT_FILE.fullmatch(name)


def _why_not_a_text(name: str) -> str | None:
    """Return the reason for leaving a file out, or None if it is a text."""
    if _SINGLE_COMMENT_FILE.fullmatch(name):
        return None
    if _DOCUMENTATION_STEM.fullmatch(_stem(name)):
        return "a README, licence or the like, and not an author's text"
    suffix = suffix_of(name)
    if suffix in TEXT_SUFFIXES | CONLLU_SUFFIXES | UNSUPPORTED_TEXT_SUFFIXES:
        return None
    if not suffix:
        return "no suffix: if it is a text, add .txt"
    return why_unsupported(name) or "not a format that dtgrams reads"


def _parse_author_and_title(name: str) -> TextFile:
    """Read a name such as `Austen_Emma.txt`. A name of another form gives neither an author nor a work."""
    author, _, title = _stem(name).partition("_")
    if title and any(character.isalpha() for character in author):
        return TextFile(name, author_name(author), title)
    return TextFile(name)


def _with_header_preferred(text: TextFile) -> TextFile:
    """Let an XML file's header name the author, if its name gives none or starts with a number such as `ENG18500`."""
    if suffix_of(text.name) in XML_SUFFIXES and (not text.author or has_digit(text.author)):
        return text._replace(prefers_header=True)
    return text


def has_digit(name: str) -> bool:
    return any(character.isdecimal() for character in name)


def _drop_doubtful_authors(
    top_level_texts: list[TextFile], nested_texts: list[TextFile], has_tables: bool, needs_authors: bool
) -> list[TextFile]:
    """Return the top-level texts, clearing the author and work of those whose name may only look like `Author_Title`.

    `my_notes.txt`, for one, is not a text by "my". Beside authors' subfolders, each name is judged by itself.
    Beside tables, no name is trusted unless the names give at least two authors. In the remaining cases, the names are
    trusted if `needs_authors` is set, or if every file is named `Author_Title`.
    """
    if nested_texts:
        subfolder_authors = {name_key(text.author or "") for text in nested_texts}
        return [
            text if _is_plausible_author(text.author, subfolder_authors) else TextFile(text.name)
            for text in top_level_texts
        ]
    distinct_authors = {text.author for text in top_level_texts} - {None}
    are_notes_beside_tables = has_tables and len(distinct_authors) < 2
    if not are_notes_beside_tables and (needs_authors or _all_named_author_title(top_level_texts)):
        return top_level_texts
    return [TextFile(text.name) for text in top_level_texts]


def _is_plausible_author(author: str | None, known_keys: Container[str] = ()) -> bool:
    """Return whether a name does not start in lower case, or is among `known_keys`, which are lower-cased names."""
    return author is not None and (not author[0].islower() or name_key(author) in known_keys)


def _all_named_author_title(texts: list[TextFile]) -> bool:
    """Return whether all files are named `Author_Title`, and are not just numbered like `Page_1` and `Page_2`.

    If every title is a number, the names count only if they give at least two authors that do not start in lower case.
    """
    if not all(text.author for text in texts):
        return False
    plausible_authors = {text.author for text in texts if _is_plausible_author(text.author)}
    all_titles_are_numbers = all(str(text.work).isdecimal() for text in texts)
    return len(plausible_authors) > 1 or not all_titles_are_numbers


def _assign_works(texts: list[TextFile]) -> list[TextFile]:
    """Give each `AUTHOR/WORK/chapter.txt` the work `AUTHOR/WORK`, provided that some author has two such folders.

    A folder that is named like a language, such as `en`, is not a work.
    """
    work_by_name = {}
    authors_with_works = set()
    for text in texts:
        folders = text.name.split("/")[:-1]
        if len(folders) >= 2 and not _LANGUAGE_CODE.fullmatch(folders[1]):
            work_by_name[text.name] = f"{folders[0]}/{folders[1]}"
            authors_with_works.add(folders[0])
    if len(set(work_by_name.values())) == len(authors_with_works):
        return texts
    return [text._replace(work=work_by_name.get(text.name)) for text in texts]


def _path_without_suffixes(name: str) -> PurePosixPath:
    """Return what `Emma.txt`, `Emma.conllu` and `Emma.txt.conllu` have in common."""
    stem = _stem(name)
    return PurePosixPath(name).parent / (_stem(stem) if suffix_of(stem) in TEXT_SUFFIXES else stem)


def _stem(name: str) -> str:
    """Return a file's name without its folders, its format's suffix and any suffix of compression."""
    path = PurePosixPath(name)
    if path.suffix.lower() in COMPRESSION_SUFFIXES:
        path = path.with_suffix("")
    return path.stem
