"""Turning one author's comments into documents: near-duplicates, bots, joining and the cap."""

from collections import Counter

from dtgrams.corpus.reddit.curation import Post, curate, document_id
from dtgrams.corpus.synthetic.dump import synthetic_text


def post(number, text=None, copies=1):
    """Return a Reddit comment of about 300 characters. Its key, id and time all follow from `number`."""
    text = text or synthetic_text("ann", "en", number, 300)
    return Post(f"key{number}", str(number), "reddit", "en", "en", created=number, copies=copies, text=text)


def ids(result):
    return {document_id(document) for document in result.documents["en"]}


def test_a_text_pasted_with_small_changes_counts_once():
    first = post(0)
    result = curate([post(1, first.text + " Edit: a typo."), first, post(2)], min_chars=300, cap=9)
    assert ids(result) == {"key0", "key2"}
    assert result.dropped == Counter(nearly_repeated=1)


def test_bots_are_known_by_repeats_or_a_footer_unless_exempt():
    footer = " This action was performed automatically, so please contact the moderators."
    signed = [post(number, post(number).text + footer) for number in range(10)]
    for comments in (signed, [post(0, copies=9), post(1)]):
        assert curate(comments, min_chars=300, cap=99).dropped == {"bot": len(comments)}
        assert len(ids(curate(comments, min_chars=300, cap=99, may_be_bot=False))) == len(comments)
    not_from_reddit = [comment._replace(kind="corpus") for comment in signed]
    assert len(ids(curate(not_from_reddit, min_chars=300, cap=99))) == 10


def test_joined_documents_stay_the_same_as_later_comments_arrive():
    def curate_first(count):
        newest_first = [post(number) for number in reversed(range(count))]
        return curate(newest_first, min_chars=1_000, cap=99)

    first, second, third = (curate_first(count) for count in (10, 11, 20))
    assert set() < ids(first) <= ids(second) < ids(third)
    joined_comments = sum(len(document) for document in second.documents["en"])
    assert joined_comments + second.dropped.total() == 11


def test_the_cap_keeps_the_documents_with_the_lowest_ids():
    result = curate([post(number) for number in range(8)], min_chars=300, cap=3)
    assert ids(result) == {"key0", "key1", "key2"}
    assert result.available == {"en": 8}
    assert result.dropped == Counter(over_cap=5)
