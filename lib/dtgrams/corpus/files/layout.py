"""Which files of a folder are texts, whose they are, and why the others are not read."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from dtgrams.corpus.files.formats import (
    OTHER_TEXTS,
    PACKED,
    PLAIN,
    TEXTS,
    is_named_like_a_dump,
    is_table,
    suffix_of,
    why_not_read,
)
from dtgrams.corpus.text.names import author_name, name_key
from dtgrams.progress import log

_PAPER_COMMENT = re.compile(r"[^/]+/[^/]+/\d+\.json")
_ABOUT_THE_FOLDER = re.compile(
    r"[\W\d_]*(?:read[ _-]?me(?![a-z]).*|lies[ _-]?mich|lisez[ _-]?moi|l[eé]eme|leesmij|leia[ _-]?me"
    r"|licen[cs]e|copying|changelog|citation|credits|sources)",
    re.IGNORECASE,
)
_LANGUAGE = re.compile("[a-z]{2}")
_MOST_NAMED = 200
NO_AUTHOR = "no author: put it in a subfolder, or name it Author_Title"
_A_DUMP = "named like a dump: if it is one, name it .jsonl"


class TextFile(NamedTuple):
    """`name` is its path below the folder."""

    name: str
    author: str | None = None
    work: str | None = None


class Layout(NamedTuple):
    """A folder's files. `left_out` has the reason for each that is neither a text nor a table."""

    texts: list[TextFile]
    tables: list[str]
    left_out: dict[str, str]


def layout_of(names: Iterable[str], *, authors: bool) -> Layout:
    """A text's author is its subfolder, or the start of a name such as `Austen_Emma.txt`.

    Its work is the rest of such a name, or a folder within the author's.
    With `authors`, texts that have no author are left out.
    """
    found, loose = Layout([], [], {}), []
    for name in names:
        # Some people name JSON lines `.txt`, and nobody compresses a letter.
        is_packed_dump = authors and "/" not in name and name.lower().endswith(PACKED) and suffix_of(name) in PLAIN
        if is_packed_dump or (is_table(name) and not _PAPER_COMMENT.fullmatch(name)):
            found.tables.append(name)
        elif reason := _why_no_text(name):
            found.left_out[name] = reason
        elif "/" in name:
            found.texts.append(TextFile(name, author_name(name.split("/")[0])))
        else:
            loose.append(_author_and_title(name))
    # Beside other input, `my_notes.txt` is no text by `my`.
    if found.texts:
        known = {name_key(each.author or "") for each in found.texts}
        loose = [each if _is_a_name(each.author, known) else TextFile(each.name) for each in loose]
    elif (found.tables and len({each.author for each in loose} - {None}) < 2) or not (authors or _are_titled(loose)):
        loose = [TextFile(each.name) for each in loose]
    for each in (*found.texts, *loose):
        if authors and not each.author:
            found.left_out[each.name] = _A_DUMP if is_named_like_a_dump(each.name) else NO_AUTHOR
    texts = (*_with_works(found.texts), *loose)
    return found._replace(texts=sorted(each for each in texts if each.name not in found.left_out))


def report_left_out(folder: str, left_out: Mapping[str, str]) -> None:
    by_reason = defaultdict(list)
    for name, reason in sorted(left_out.items()):
        by_reason[reason].append(name)
    for reason, names in by_reason.items():
        rest = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
        log.warning(f"{folder}: not read: {', '.join(names[:_MOST_NAMED])}{rest} ({reason})")


def _with_works(files: list[TextFile]) -> list[TextFile]:
    """In AUTHOR/WORK/chapter.txt. Not so if nobody has two such folders, or if they are named like languages."""
    folders = {each.name: parts[:2] for each in files if len(parts := each.name.split("/")) > 2}
    works = {name: "/".join(parts) for name, parts in folders.items() if not _LANGUAGE.fullmatch(parts[1])}
    if len(set(works.values())) == len({folders[name][0] for name in works}):
        return files
    return [each._replace(work=works.get(each.name)) for each in files]


def _why_no_text(name: str) -> str | None:
    suffix = suffix_of(name)
    if _PAPER_COMMENT.fullmatch(name):
        return None
    if _ABOUT_THE_FOLDER.fullmatch(_stem(name)):
        return "about the folder, and no text by an author"
    if suffix in TEXTS or suffix in OTHER_TEXTS:
        return None
    return why_not_read(name) or ("no format that is read" if suffix else "no suffix: if it is a text, add .txt")


def _author_and_title(name: str) -> TextFile:
    author, _, title = _stem(name).partition("_")
    has_both = title and any(letter.isalpha() for letter in author)
    return TextFile(name, author_name(author), title) if has_both else TextFile(name)


def _is_a_name(author: str | None, known: set[str]) -> bool:
    return author is not None and (not author[0].islower() or name_key(author) in known)


def _are_titled(files: list[TextFile]) -> bool:
    """Whether all are named Author_Title. Not so `letter_1` and `essay_2`, or `Letter_1` and `Letter_2`."""
    if not all(each.author for each in files):
        return False
    names = {each.author for each in files if _is_a_name(each.author, set())}
    return len(names) > 1 or not all(str(each.work).isdecimal() for each in files)


def _stem(name: str) -> str:
    path = PurePosixPath(name)
    return (path.with_suffix("") if path.suffix.lower() in PACKED else path).stem
