"""Month by month must equal one build."""

import json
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
    f"--set={each}"
    for each in (
        *("ingest.min_chars=200", "ingest.min_words=5", "ingest.min_distinct_words=5"),
        *("select.min_chars=500", "select.join_short=true", "select.min_documents=3", "select.max_documents=5"),
        *("select.min_authors=3", "select.background=8"),
    )
]


def month(seed):
    """Writers of one to three languages come and go, repeat themselves, and cross every threshold in time."""
    chance, rows = random.Random(seed), []
    for number in chance.sample(range(24), 20):
        for language in (["en", "de"], ["en", "de", "fr"], ["en"], ["de"], ["fr"], ["fr", "en"])[number % 6]:
            for _ in range(chance.randrange(3 if language == "fr" else 6)):
                text = synthetic_text(f"{number}{language}", "en", draw := chance.randrange(20), 250 + 20 * draw)
                rows.append({"author": f"user_{number}", "language": language, "text": text, "created_utc": draw})
    return rows


def test_selection_equals_one_build_after_months_a_removal_a_new_release_and_an_erasure(spark, tmp_path, dtgrams):
    def select(lake, *inputs):
        result = dtgrams("run", *inputs, "--lake", tmp_path / lake, "--until=select", *SETTINGS, spark=spark)
        status = json.loads(dtgrams("status", "--lake", tmp_path / lake, "--json", spark=spark).out)
        found = {key: status[key] for key in ("totals", "pairs", "thresholds")}
        return found | contents(Lake(spark, str(tmp_path / lake)), UP_TO_SELECT) | {"status": result.status}

    months = [write_dump(tmp_path / f"in/{number}.jsonl", month(number)) for number in range(12, 16)]
    early = select("nightly", *months[:2])
    # As on a night that touches too many authors to look each one up.
    with patch("dtgrams.lake.store.MOST_BUCKETS_SOUGHT", 0):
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
    assert select("nightly") == select("fresh", months[0], *months[2:]) != late


def test_moved_dumps_are_not_stored_twice_and_a_removed_one_leaves_nothing(spark, built, copy, tmp_path, dtgrams):
    moved = shutil.copytree(built / "dumps", tmp_path / "moved", copy_function=shutil.copy)
    (moved / "RC_2020-02.zst").rename(moved / "renamed.zst")
    result = dtgrams("run", moved, "--lake", copy, "--until=evaluate", spark=spark)
    assert "ingest: read 0, wrote 0" in result.err
    assert result.err.count("nothing new") == 5

    extra = write_dump(tmp_path / "extra.zst", comments(range(4, 8), [AUTHORS[0], "newcomer"]))
    assert "en-de has 7 authors" in dtgrams("run", extra, "--lake", copy, spark=spark).err
    extra.unlink()
    result = dtgrams("remove", tmp_path / "etxra.zst", "--lake", copy, spark=spark)
    assert (result.status, str(extra) in result.err) == (1, True)
    assert dtgrams("remove", "", "--lake", copy, spark=spark).status == 2
    assert f"Removed {extra}, with 16 comments" in dtgrams("remove", extra, "--lake", copy, spark=spark).out
    assert "wrote 49 rows" in dtgrams("export", "parses", "--lake", copy, "--out", tmp_path / "p.csv", spark=spark).err
    assert "evaluate: read 0," in dtgrams("run", "--lake", copy, spark=spark).err
    assert contents(Lake(spark, str(copy))) == contents(Lake(spark, str(built / "lake")))
    assert (copy / "report/scores.csv").read_bytes() == (built / "lake/report/scores.csv").read_bytes()


def test_a_lake_that_loses_its_last_pair_has_no_results_like_a_fresh_one(spark, built, copy, dtgrams):
    assert dtgrams("remove", "RC_2020-02.zst", "--lake", copy, spark=spark).status == 0
    result = dtgrams("run", "--lake", copy, "--config", CONFIG, spark=spark)
    assert (result.status, "no pair has 4 authors" in result.err) == (1, True)
    later = ["documents", "parses", "gram_counts", "idf", "tfidf", "samples", "predictions", "scores", "curves"]
    assert contents(Lake(spark, str(copy)), later) == {table: [] for table in later}
    assert not (copy / "report").exists()
    assert "parse: read 0," in dtgrams("run", built / "dumps", "--lake", copy, "--until=parse", spark=spark).err
    assert Lake(spark, str(copy)).read("parses").count() == 49
