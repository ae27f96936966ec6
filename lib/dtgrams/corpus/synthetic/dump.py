"""A made-up Reddit dump (files with one comment on each line, as JSON) for the demo and the tests.

Each author has the same style in English and in German.
"""

import json
import random
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from dtgrams.corpus.files.opening import zstd
from dtgrams.corpus.synthetic.writer import LANGUAGES, Writer, style_of

# A little more than the 1,000 characters that the Spark pipeline requires of a comment by default.
_DEFAULT_LENGTH = 1_100
# July 2017, in seconds since 1970.
_FIRST_TIMESTAMP = 1_500_000_000


def synthetic_text(author: str, language: str, number: int, length: int = _DEFAULT_LENGTH) -> str:
    """Return whole sentences of about `length` characters in the author's style.

    `number` tells one author's texts apart. The same arguments always give the same text.
    """
    writer = Writer(style_of(author), language, seed=f"{author} {language} {number}")
    text = ""
    while len(text) < length:
        text += writer.sentence() + " "
    return text.strip()


def synthetic_comment(author: str, language: str, number: int, length: int = _DEFAULT_LENGTH) -> dict[str, Any]:
    """Return a `synthetic_text` as a row of a Reddit dump. Its subreddit is named after its language."""
    return {
        "id": f"{author}-{language}-{number}",
        "author": author,
        "subreddit": language,
        "created_utc": _FIRST_TIMESTAMP + number,
        "body": synthetic_text(author, language, number, length),
    }


def write_dump(folder: Path) -> int:
    """Write the demo's dump as two monthly files, and return the number of rows.

    It has 15 bilingual authors, among rows that the pipeline should drop.
    """
    rows = list(_demo_rows())
    random.Random(0).shuffle(rows)
    folder.mkdir(parents=True, exist_ok=True)
    for month, month_rows in enumerate((rows[::2], rows[1::2]), start=1):
        (folder / f"RC_synthetic-{month:02}.zst").write_bytes(zstd.compress(json_lines(month_rows)))
    return len(rows)


def json_lines(rows: Iterable[dict[str, Any]]) -> bytes:
    """Encode rows as JSON, one on each line."""
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def _demo_rows() -> Iterator[dict[str, Any]]:
    bilingual_writers = [f"writer_{number:02}" for number in range(15)]
    for language in LANGUAGES:
        # `AutoModerator` is a bot, and `[deleted]` is what Reddit shows for a deleted account.
        for author in (*bilingual_writers, "AutoModerator", "[deleted]"):
            for number in range(10):
                yield synthetic_comment(author, language, number)
        # People with one long comment, in one language.
        for number in range(5):
            yield synthetic_comment(f"{language}_only_{number}", language, 0)
        # People whose comments are too short, as most on Reddit are.
        for number in range(500):
            yield synthetic_comment(f"passer_by_{number}", language, number, length=80)
