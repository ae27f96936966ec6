"""Counting what became of an input's rows, and refusing an input that has too many bad ones.

A row is bad if it is malformed or beyond a limit. A sound row that a filter drops, such as a short comment, is not.
"""

from collections import Counter
from dataclasses import dataclass, field

from dtgrams.errors import InputError

# `submission` is a Reddit post that is not a comment, and `too_deep` a text whose markup nests too deeply to parse.
BAD_ROW_REASONS = {
    "not_json",
    "not_utf8",
    "not_an_object",
    "wrong_type",
    "no_text",
    "not_mail",
    "no_author",
    "submission",
    "too_long",
    "too_deep",
}
MAX_BAD_ROW_SHARE = 0.01
# A Reddit comment without an author is not bad, since some exports write a deleted account in that way.
NO_ACCOUNT = "no_account"


@dataclass
class RowCounts:
    """How many rows of an input were kept (`written`), and how many were dropped for each reason.

    `shortened` counts the kept texts, other than Reddit's comments, of which cleaning left out more than half.
    """

    written: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    shortened: int = 0

    @property
    def read(self) -> int:
        return self.written + self.dropped.total()


def check_counts(path: str, counts: RowCounts) -> None:
    """Raise `InputError` if the input at `path` has no rows, only bad rows, or too large a share of bad rows."""
    if not counts.read:
        raise InputError(f"{path}: the file has no rows")
    if counts.dropped[NO_ACCOUNT] == counts.read:
        raise InputError(f"{path}: no row has an author. A row needs an author, and a body or a text")
    bad_by_reason = Counter({reason: count for reason, count in counts.dropped.items() if reason in BAD_ROW_REASONS})
    bad_rows = bad_by_reason.total()
    # One bad row beside good ones never fails a file, however small the file is.
    allowed_bad_rows = max(1, MAX_BAD_ROW_SHARE * counts.read)
    if bad_rows < counts.read and bad_rows <= allowed_bad_rows:
        return
    if bad_by_reason["submission"] > bad_rows / 2:
        raise InputError(f"{path}: these are submissions, not comments; use the RC_* or *_comments files")
    reasons = ", ".join(f"{reason} {count:,}" for reason, count in bad_by_reason.most_common())
    raise InputError(
        f"{path}: {bad_rows:,} of {counts.read:,} rows read are bad ({reasons}), more than {MAX_BAD_ROW_SHARE:.0%}. "
        "A row needs an author, and a body or a text"
    )
