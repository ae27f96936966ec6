"""What kind of file a name or its first bytes say that it is, and why a kind is not read."""

import re
from pathlib import PurePosixPath

from dtgrams.errors import InputError

PACKED = (".zst", ".bz2", ".xz", ".gz")
TABLES = {".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".tab", ".parquet"}
PLAIN, MARKDOWN = {".txt", ".text"}, {".md", ".markdown"}
HTML, XML = {".html", ".htm", ".xhtml"}, {".xml", ".tei"}
TEXTS = {*PLAIN, *MARKDOWN, *HTML, *XML, ".docx", ".pdf"}
# These hold somebody's text, so a corpus without them would not be the one that was meant.
OTHER_TEXTS = {".doc", ".odt", ".rtf", ".epub", ".mobi", ".pages", ".tex", ".wpd"}
_WORKBOOK = "a workbook; save its sheet as CSV UTF-8"
_ARCHIVE = "an archive of files; unpack it"
_NOT_READ = {
    **{suffix: f"a {suffix} document; save it as .docx or as UTF-8 .txt" for suffix in OTHER_TEXTS},
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods", ".numbers"), _WORKBOOK),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".7z", ".rar"), _ARCHIVE),
    ".zst_blocks": "in Arctic Shift's block format; use their .zst dumps, or convert it to JSON lines",
}
_SIGNATURES = {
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
_UNPACKED_DUMP = re.compile(r"R[CS]_[\d-]+|\w+_(comments|submissions)")


def suffix_of(path: str) -> str:
    """The suffix that tells the format: `.csv` for `a.CSV.gz`."""
    name = PurePosixPath(path.lower())
    return (name.with_suffix("") if name.suffix in PACKED else name).suffix


def is_table(path: str) -> bool:
    """Whether a file in a folder is taken for a dump or a table."""
    name, suffix = PurePosixPath(path), suffix_of(path)
    is_packed_dump = name.suffix.lower() in PACKED and suffix not in TEXTS and suffix not in _NOT_READ
    return suffix in TABLES or is_packed_dump or bool(_UNPACKED_DUMP.fullmatch(name.name))


def is_named_like_a_dump(path: str) -> bool:
    return bool(_UNPACKED_DUMP.fullmatch(PurePosixPath(path).name.partition(".")[0]))


def why_not_read(path: str) -> str | None:
    """What a file is and what to do, if its suffix is that of a format which is not read."""
    return _NOT_READ.get(suffix_of(path))


def check_table(path: str) -> None:
    """Refuse, by its name, a file that should have rows. Some people name JSON lines `.txt`."""
    check_format(path)
    if suffix_of(path) in TEXTS - PLAIN:
        raise InputError(f"{path}: the file is one text, and has no author; give a folder with a subfolder for each")


def check_format(path: str, start: bytes = b"") -> None:
    """Refuse, for what it is, a file that should be text."""
    signed = (reason for signature, reason in _SIGNATURES.items() if start.startswith(signature))
    if reason := why_not_read(path) or next(signed, None):
        raise InputError(f"{path}: the file is {reason}")
