"""Telling a file's format from its name or its first bytes, and explaining why a format is not supported.

A file holds either one text, or a table with a text in each row. A dump is a table of Reddit comments in JSON lines.
"""

import re
from pathlib import PurePosixPath

from dtgrams.errors import InputError

COMPRESSION_SUFFIXES = (".zst", ".bz2", ".xz", ".gz")
TABLE_SUFFIXES = {".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".tab", ".parquet", ".mbox"}
PLAIN_TEXT_SUFFIXES = {".txt", ".text"}
MARKDOWN_SUFFIXES = {".md", ".markdown"}
HTML_SUFFIXES = {".html", ".htm", ".xhtml"}
XML_SUFFIXES = {".xml", ".tei"}
CONLLU_SUFFIXES = {".conllu", ".conll"}
# These files are read as bytes. That includes e-mail, since its headers name the character set of its body.
BINARY_SUFFIXES = {".docx", ".pdf", ".eml"}
TEXT_SUFFIXES = {*PLAIN_TEXT_SUFFIXES, *MARKDOWN_SUFFIXES, *HTML_SUFFIXES, *XML_SUFFIXES, *BINARY_SUFFIXES}
# Skipping a file in one of these formats would lose somebody's text, so it is listed as a text, and fails when read.
UNSUPPORTED_TEXT_SUFFIXES = {".doc", ".odt", ".rtf", ".epub", ".mobi", ".pages", ".tex", ".wpd"}
CONLLU_REASON = "CoNLL-U, which the pipeline does not read, since it parses texts itself"
# `check_format` needs no more of a file's start than this.
MAGIC_BYTES_LENGTH = 64

# Each reason completes the sentence "the file is ...", and ends with the remedy.
_REASON_BY_SUFFIX = {
    **{suffix: f"a {suffix} document; save it as .docx or as UTF-8 .txt" for suffix in UNSUPPORTED_TEXT_SUFFIXES},
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods", ".numbers"), "a workbook; save its sheet as CSV UTF-8"),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".7z", ".rar"), "an archive of files; unpack it"),
    **dict.fromkeys((".msg", ".pst"), "in Outlook's own format; export it as .eml or .mbox"),
    ".zst_blocks": "in Arctic Shift's block format; use their .zst dumps, or convert it to JSON lines",
}
_REASON_BY_MAGIC_BYTES = {
    b"PK\x03\x04": "a zip archive, as Word files and workbooks are; give it its own suffix",
    b"%PDF-": "a PDF; name it .pdf",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file; save it as .docx, or as CSV UTF-8",
    b"{\\rtf": "RTF; save it as .docx or as UTF-8 .txt",
    b"PAR1\x15": "Parquet; name it .parquet",
    b"\x28\xb5\x2f\xfd": "compressed; add .zst to its name",
    b"\x1f\x8b": "compressed; add .gz to its name",
    b"\xfd7zXZ": "compressed; add .xz to its name",
    b"SQLite format 3": "an SQLite database; export its table as CSV",
    b"version https://git-lfs": "a pointer to a file in Git LFS; run `git lfs pull`",
    b"\xff\xfe": "UTF-16, not UTF-8; save it as UTF-8",
    b"\xfe\xff": "UTF-16, not UTF-8; save it as UTF-8",
}
# Published dumps have names such as `RC_2020-01.zst` or `tea_comments.zst`. Once decompressed, they have no suffix.
_DUMP_NAME = re.compile(r"R[CS]_[\d-]+|\w+_(comments|submissions)")


def suffix_of(path: str) -> str:
    """Return the suffix that tells the format, in lower case and ignoring compression: `.csv` for `a.CSV.gz`."""
    lowered = PurePosixPath(path.lower())
    if lowered.suffix in COMPRESSION_SUFFIXES:
        lowered = lowered.with_suffix("")
    return lowered.suffix


def is_compressed(path: str) -> bool:
    return PurePosixPath(path.lower()).suffix in COMPRESSION_SUFFIXES


def is_table(path: str) -> bool:
    """Return whether a file's name marks it as a table. A compressed file of no known format is taken for a dump."""
    suffix = suffix_of(path)
    if suffix in TABLE_SUFFIXES:
        return True
    if is_compressed(path) and suffix not in TEXT_SUFFIXES | CONLLU_SUFFIXES and suffix not in _REASON_BY_SUFFIX:
        return True
    return bool(_DUMP_NAME.fullmatch(PurePosixPath(path).name))


def is_named_like_a_dump(path: str) -> bool:
    """Return whether a file has a dump's name, whatever its suffixes, as `RC_2020-01.txt` does."""
    name_without_suffixes = PurePosixPath(path).name.partition(".")[0]
    return bool(_DUMP_NAME.fullmatch(name_without_suffixes))


def why_unsupported(path: str) -> str | None:
    """Return what the file is and what to do about it, if its suffix is that of a known but unsupported format."""
    return _REASON_BY_SUFFIX.get(suffix_of(path))


def check_table_suffix(path: str) -> None:
    """Raise `InputError` if a file's suffix shows that it cannot be read as a table."""
    check_format(path)
    if suffix_of(path) in CONLLU_SUFFIXES:
        raise InputError(f"{path}: the file is {CONLLU_REASON}")
    # Plain-text suffixes pass, because some people name JSON lines `.txt`.
    if suffix_of(path) in TEXT_SUFFIXES - PLAIN_TEXT_SUFFIXES:
        raise InputError(
            f"{path}: the file is one text, and has no author; give a folder with a subfolder for each author"
        )


def check_format(path: str, start: bytes = b"") -> None:
    """Raise `InputError`, naming the real format, if a file that should be UTF-8 text is something else.

    The file is judged by its suffix and by `start`, its first bytes.
    """
    reason = why_unsupported(path) or _reason_from_magic_bytes(start)
    if reason:
        raise InputError(f"{path}: the file is {reason}")


def _reason_from_magic_bytes(start: bytes) -> str | None:
    for magic_bytes, reason in _REASON_BY_MAGIC_BYTES.items():
        if start.startswith(magic_bytes):
            return reason
    return None
