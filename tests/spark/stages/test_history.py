"""A lake that is built month by month, with removals and erasures in between, must equal one that is built at once."""

import random
import shutil
from unittest.mock import patch

from dtgrams import Lake
from dtgrams.corpus.synthetic.dump import synthetic_text
from dtgrams.lake.files.folder import Folder
from dtgrams.lake.files.state import State, encode_state
from lakes import CONFIG, UP_TO_SELECT, contents
from support import AUTHORS, comments, write_dump

SETTINGS = [
    "--set=ingest.min_chars=200",
    "--set=ingest.min_words=5",
    "--set=ingest.min_distinct_words=5",
    "--set=select.min_chars=500",
    "--set=select.join_short=true",
    "--set=select.min_documents=3",
    "--set=select.max_documents=5",
    "--set=select.min_authors=3",
    "--set=select.background=8",
]
# The writers have these languages in turn.
LANGUAGES = (["en", "de"], ["en", "de", "fr"], ["en"], ["de"], ["fr"], ["fr", "en"])


def month(seed):
    """Return a month's comments. Writers come and go, repeat themselves, and in time cross every threshold."""
    chance = random.Random(seed)
    rows = []
    for writer in chance.sample(range(24), 20):
        for language in LANGUAGES[writer % len(LANGUAGES)]:
            for _ in range(chance.randrange(3 if language == "fr" else 6)):
                # A writer has only 20 different comments in each language, so some recur.
                number = chance.randrange(20)
                text = synthetic_text(f"{writer}{language}", "en", number, 250 + 20 * number)
                rows.append({"author": f"user_{writer}", "language": language, "text": text, "created_utc": number})
    return rows


def test_selection_equals_one_build_after_months_a_removal_a_new_release_and_an_erasure(
    spark, tmp_path, dtgrams, lake_status
):
    def select(lake, *inputs):
        result = dtgrams("run", *inputs, "--lake", tmp_path / lake, "--until=select", *SETTINGS, spark=spark)
        status = lake_status(tmp_path / lake)
        figures = {key: status[key] for key in ("totals", "pairs", "thresholds")}
        return figures | contents(Lake(spark, str(tmp_path / lake)), UP_TO_SELECT) | {"status": result.status}

    months = [write_dump(tmp_path / f"in/{number}.jsonl", month(number)) for number in range(12, 16)]
    early = select("nightly", *months[:2])
    # As on a night that touches too many authors to look each one up.
    with patch("dtgrams.lake.store.MAX_BUCKETS_SOUGHT", 0):
        dtgrams("run", months[2], "--lake", tmp_path / "nightly", "--until=select", *SETTINGS, spark=spark)
    late = select("nightly", months[3])
    assert set() < early["pairs"].keys() < late["pairs"].keys()
    assert late["totals"]["select"]["dropped"].keys() >= {"joined", "over_cap", "repeated_id", "not_selected"}
    assert late == select("all", *months)

    assert "Removed" in dtgrams("remove", months[1], "--lake", tmp_path / "nightly", spark=spark).out
    write_dump(months[2], month(7))
    dtgrams("run", months[2], "--lake", tmp_path / "nightly", "--until=select", spark=spark)
    assert dtgrams("forget", "user_1", "--lake", tmp_path / "nightly", spark=spark).status == 0
    # The fresh lake knows of the erasure before it reads anything.
    (tmp_path / "fresh").mkdir()
    shutil.copy(tmp_path / "nightly/key", tmp_path / "fresh")
    known = Folder(str(tmp_path / "nightly")).state()
    (tmp_path / "fresh/lake.json").write_bytes(encode_state(State(1, known.key_fingerprint, erased=known.erased)))
    final = select("nightly")
    assert final == select("fresh", months[0], *months[2:])
    assert final != late


def test_moved_dumps_are_not_stored_twice_and_a_removed_one_leaves_nothing(
    spark, built, copy, tmp_path, dtgrams, lake_status, ledger
):
    moved = shutil.copytree(built / "dumps", tmp_path / "moved", copy_function=shutil.copy)
    (moved / "RC_2020-02.zst").rename(moved / "renamed.zst")
    dtgrams("run", moved, "--lake", copy, "--until=evaluate", spark=spark)
    stages = ledger(copy)
    assert stages["ingest"].read == 0
    assert {stages[name].status for name in ("select", "parse", "count", "weight", "evaluate")} == {"skipped"}

    extra = write_dump(tmp_path / "extra.zst", comments(range(4, 8), [AUTHORS[0], "newcomer"]))
    dtgrams("run", extra, "--lake", copy, spark=spark)
    assert lake_status(copy)["pairs"]["en-de"]["authors"] == 7
    extra.unlink()
    result = dtgrams("remove", tmp_path / "etxra.zst", "--lake", copy, spark=spark)
    assert result.status == 1 and str(extra) in result.err
    assert dtgrams("remove", "", "--lake", copy, spark=spark).status == 2
    assert f"Removed {extra}, with 16 comments" in dtgrams("remove", extra, "--lake", copy, spark=spark).out
    assert "wrote 49 rows" in dtgrams("export", "parses", "--lake", copy, "--out", tmp_path / "p.csv", spark=spark).err
    dtgrams("run", "--lake", copy, spark=spark)
    assert ledger(copy)["evaluate"].read == 0
    assert contents(Lake(spark, str(copy))) == contents(Lake(spark, str(built / "lake")))
    assert (copy / "report/scores.csv").read_bytes() == (built / "lake/report/scores.csv").read_bytes()


def test_a_lake_that_loses_its_last_pair_has_no_results_like_a_fresh_one(spark, built, copy, dtgrams, ledger):
    assert dtgrams("remove", "RC_2020-02.zst", "--lake", copy, spark=spark).status == 0
    result = dtgrams("run", "--lake", copy, "--config", CONFIG, spark=spark)
    assert result.status == 1 and "no pair has 4 authors" in result.err
    later = ["documents", "parses", "gram_counts", "idf", "tfidf", "samples", "predictions", "scores", "curves"]
    assert contents(Lake(spark, str(copy)), later) == {table: [] for table in later}
    assert not (copy / "report").exists()
    dtgrams("run", built / "dumps", "--lake", copy, "--until=parse", spark=spark)
    assert ledger(copy)["parse"].read == 0
    assert Lake(spark, str(copy)).read("parses").count() == 49
