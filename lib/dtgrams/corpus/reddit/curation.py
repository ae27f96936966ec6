"""One author's comments to documents: without repeats, joined if asked, and capped."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from dtgrams.corpus.text.words import text_length, word_list
from dtgrams.hashing import digest

RUN_OF_WORDS = 8
FEWEST_COMMENTS_OF_A_BOT = 10
FOOTER_SHARE = 0.9


class Post(NamedTuple):
    """One of an author's comments. `copies` is how often its author posted this very text."""

    key: str
    id: str | None
    kind: str
    domain: str
    language: str
    created: int | None
    copies: int
    text: str


class Curated(NamedTuple):
    """`documents` has each domain's kept documents, and `available` how many there were before the cap."""

    documents: dict[str, list[list[Post]]]
    available: dict[str, int]
    dropped: Counter[str]


def curate(comments: Iterable[Post], *, min_chars: int, cap: int, may_be_bot: bool = True) -> Curated:
    """Comments are taken in order of time, so a later month changes no earlier document."""
    ordered = sorted(comments, key=lambda comment: (comment.created or 0, comment.key))
    runs = [_runs(comment.text) for comment in ordered]
    seen: set[int] = set()
    by_domain, repeats = defaultdict(list), 0
    for comment, own in zip(ordered, runs, strict=True):
        if len(own & seen) > len(own) / 2:
            repeats += 1
        else:
            by_domain[comment.domain].append(comment)
            seen |= own
    if may_be_bot and _is_bot(ordered, runs, repeats):
        return Curated({}, {}, Counter(bot=len(ordered)))
    result = Curated({}, {}, Counter(nearly_repeated=repeats))
    for domain, posts in by_domain.items():
        documents = sorted(_join(posts, min_chars), key=document_id)
        result.documents[domain], result.available[domain] = documents[:cap], len(documents)
        result.dropped["too_short"] += len(posts) - sum(map(len, documents))
        result.dropped["over_cap"] += sum(map(len, documents[cap:]))
    return result


def comment_key(author: str, language: str, text: str) -> str:
    return digest(author, language, text)


def document_id(posts: Sequence[Post]) -> str:
    return posts[0].key if len(posts) == 1 else digest([post.key for post in posts])


def document_text(posts: Sequence[Post]) -> str:
    return "\n\n".join(post.text for post in posts)


def _runs(text: str) -> set[int]:
    """A hash of each run of words. Python's differs between processes, but is compared only within one."""
    words = word_list(text)
    return set(map(hash, zip(*(words[start:] for start in range(RUN_OF_WORDS)), strict=False))) or {hash(text)}


def _is_bot(comments: list[Post], runs: list[set[int]], near_repeats: int) -> bool:
    """Most of what the account posts is repeated, or nearly all of it has one footer. A user's corpus has no bots."""
    posted = sum(comment.copies for comment in comments)
    if posted < FEWEST_COMMENTS_OF_A_BOT or any(comment.kind != "reddit" for comment in comments):
        return False
    if posted - len(comments) + near_repeats > posted / 2:
        return True
    commonest = max(Counter(run for own in runs for run in own).values(), default=0)
    return commonest >= max(FEWEST_COMMENTS_OF_A_BOT, FOOTER_SHARE * len(comments))


def _join(posts: list[Post], min_chars: int) -> Iterator[list[Post]]:
    """A long comment is a document. Short ones gather until they are long enough together."""
    gathered: list[Post] = []
    for post in posts:
        if text_length(post.text) >= min_chars or post.kind == "preselected":
            yield [post]
            continue
        gathered.append(post)
        if text_length(document_text(gathered)) >= min_chars:
            yield gathered
            gathered = []
