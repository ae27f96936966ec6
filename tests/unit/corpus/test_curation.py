from dtgrams.corpus.reddit.curation import Post, curate, document_id
from dtgrams.corpus.synthetic.dump import synthetic_text


def post(number, text=None, copies=1, kind="reddit"):
    return Post(
        f"key{number}", str(number), kind, "en", "en", number, copies, text or synthetic_text("ann", "en", number, 300)
    )


def ids(result):
    return {document_id(document) for document in result.documents["en"]}


def test_a_text_pasted_with_small_changes_counts_once():
    first = post(0)
    result = curate([post(1, first.text + " Edit: a typo."), first, post(2)], min_chars=300, cap=9)
    assert (ids(result), +result.dropped) == ({"key0", "key2"}, {"nearly_repeated": 1})


def test_bots_are_known_by_repeats_or_a_footer_unless_exempt():
    footer = " This action was performed automatically, so please contact the moderators."
    signed = [post(number, post(number).text + footer) for number in range(10)]
    for comments in (signed, [post(0, copies=9), post(1)]):
        assert curate(comments, min_chars=300, cap=99).dropped == {"bot": len(comments)}
        assert len(ids(curate(comments, min_chars=300, cap=99, may_be_bot=False))) == len(comments)
    assert len(ids(curate([each._replace(kind="corpus") for each in signed], min_chars=300, cap=99))) == 10


def test_joined_documents_stay_the_same_as_later_comments_arrive():
    nights = [curate(map(post, reversed(range(size))), min_chars=1_000, cap=99) for size in (10, 11, 20)]
    assert set() < ids(nights[0]) <= ids(nights[1]) < ids(nights[2])
    assert sum(map(len, nights[1].documents["en"])) + nights[1].dropped.total() == 11


def test_the_cap_is_a_stable_choice():
    result = curate(map(post, range(8)), min_chars=300, cap=3)
    assert (ids(result), result.available, +result.dropped) == ({"key0", "key1", "key2"}, {"en": 8}, {"over_cap": 5})
