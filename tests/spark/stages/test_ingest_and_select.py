"""The first two stages on awkward input: bad files, odd names and ids, false bilinguals, and killed runs."""

import os
import shutil
import threading
from types import SimpleNamespace

import psutil
import pytest

from dtgrams import Lake
from dtgrams.corpus.synthetic.dump import json_lines, synthetic_comment
from dtgrams.engine.run import Run
from dtgrams.stages import ingest
from dtgrams.stages.ingest.planning import MIN_BYTES_FOR_HELPERS
from lakes import CONFIG, contents, files_with
from support import AUTHORS, comments, running_helpers, texts, write_dump, write_files, write_folders


def authors_by_pair(spark, lake):
    rows = Lake(spark, str(lake)).read("documents").selectExpr("explode(pairs) AS pair", "author").distinct().collect()
    return {pair: sorted(row.author for row in rows if row.pair == pair) for pair in {row.pair for row in rows}}


def test_bad_files_cost_neither_the_good_ones_nor_their_own_earlier_rows(spark, tmp_path, dtgrams, lake_status, ledger):
    command = ("ingest", tmp_path / "in", "--lake", tmp_path / "lake")
    first = write_dump(tmp_path / "in/first.zst", comments(range(30), length=1_100))
    assert dtgrams(*command, spark=spark).status == 0
    before = contents(Lake(spark, str(tmp_path / "lake")), ["comments"])["comments"]
    first.write_bytes(first.read_bytes()[:-20])
    write_dump(tmp_path / "in/RS_2020-01.zst", [{"author": "a", "title": "t", "selftext": ""}])
    write_folders(tmp_path / "in", texts("de", [40], length=1_100))
    result = dtgrams(*command, spark=spark)
    assert result.status == 1
    assert "first.zst: the archive is truncated" in result.err
    assert "RS_2020-01.zst: these are submissions" in result.err
    after = contents(Lake(spark, str(tmp_path / "lake")), ["comments"])["comments"]
    assert set(before) < set(after)
    assert len(after) == len(before) + len(AUTHORS)
    assert not (tmp_path / "lake/staging").exists()

    # The broken files are remembered and named, while other work goes on.
    write_dump(tmp_path / "in/second.zst", comments([50], ["late"], length=1_100))
    assert "would read 1 files" in dtgrams(*command, "--dry-run", spark=spark).out
    result = dtgrams(*command, spark=spark)
    assert (result.status, result.err.count("(unchanged, so not read again)")) == (1, 2)
    assert ledger(tmp_path / "lake")["ingest"] == ("failed", 2, 2, {})
    assert "first.zst: the archive is truncated" in result.err
    assert "first.zst: the archive is truncated" in dtgrams("status", *command[2:], spark=spark).out
    write_dump(first, comments([0], length=1_100))
    (tmp_path / "in/RS_2020-01.zst").unlink()
    result = dtgrams(*command, spark=spark)
    assert result.status == 0 and ".zst" not in result.err
    assert ledger(tmp_path / "lake")["ingest"] == ("done", 12, 12, {})
    assert lake_status(tmp_path / "lake")["broken"] == {}


def test_names_that_differ_in_form_are_one_author_in_any_order_and_are_forgotten_together(spark, tmp_path, dtgrams):
    def spelt(rows, name):
        return [row | {"author": name} for row in rows]

    def run(lake, *files):
        assert dtgrams("run", *files, "--lake", tmp_path / lake, *options, spark=spark).status == 0
        return contents(Lake(spark, str(tmp_path / lake)), ["authors", "documents"])

    options = ("--config", CONFIG, "--until=select", "--set=select.max_documents=6")
    usual = write_dump(tmp_path / "a.jsonl", [*comments(range(4), AUTHORS[1:]), *comments(range(4), ["zoe"])])
    others = [
        *spelt(comments([4], ["zoe"]), " u/Zoe"),
        *spelt(comments([5], ["zoe"]), "/u/zoe"),
        *(row for name in ("u/[deleted]", "u/AutoModerator") for row in comments(range(4), [name])),
    ]
    odd = write_dump(tmp_path / "b.jsonl", others)
    alone = run("nightly", usual)
    both = run("nightly", odd)
    assert both == run("fresh", odd, usual)
    assert authors_by_pair(spark, tmp_path / "fresh") == {"en-de": ["Zoe", *AUTHORS[1:]]}
    assert Lake(spark, str(tmp_path / "fresh")).read("documents").where("author = 'Zoe'").count() == 12
    dtgrams("remove", odd, "--lake", tmp_path / "nightly", spark=spark)
    assert contents(Lake(spark, str(tmp_path / "nightly")), ["authors", "documents"]) == alone
    assert "Erased 12 comments" in dtgrams("forget", "u/ZOE ", "--lake", tmp_path / "fresh", spark=spark).out
    assert not files_with(tmp_path / "fresh", "'zoe'")


def test_tables_that_number_their_rows_lose_none_while_an_edited_comment_counts_once(spark, tmp_path, dtgrams, ledger):
    for name, numbers in (("a", [0, 1]), ("b", [2, 3])):
        numbered = []
        for index, row in enumerate(comments(numbers, AUTHORS[:4]), start=1):
            numbered.append(row | {"id": index, "created_utc": 1})
        write_dump(tmp_path / f"in/numbered-{name}.jsonl", numbered)
        labelled = []
        for index, row in enumerate(comments(numbers, AUTHORS[4:])):
            labelled.append({"id": f"row-{index}", "author": row["author"], "body": row["body"]})
        write_dump(tmp_path / f"in/labelled-{name}.jsonl", labelled)
    posted, other = comments([7, 8], AUTHORS[:1], ["en"])
    edited = posted | {"body": f"{other['body']} {other['body'].upper()}"}
    write_dump(tmp_path / "in/RC_2020-01.zst", [posted])
    write_dump(tmp_path / "in/RC_2020-02.zst", [edited])
    dtgrams("run", tmp_path / "in", "--lake", tmp_path / "lake", "--config", CONFIG, "--until=select", spark=spark)
    assert ledger(tmp_path / "lake")["select"] == ("done", 50, 49, {"repeated_id": 1})
    kept = Lake(spark, str(tmp_path / "lake")).read("documents").where(f"comment_ids[0] = '{posted['id']}'").collect()
    assert [row.text for row in kept] == [edited["body"]]


def bilingual_comments(author, german=20):
    return comments(range(20), [author], ["en"], 3_100) + comments(range(german), [author], ["de"], 3_100)


def false_bilinguals():
    """Return comments by accounts that seem to have 20 long texts in English and in German, and do not."""
    rows = []
    for author in ("AutoModerator", "[deleted]", "listed"):
        rows += bilingual_comments(author)
    rows += bilingual_comments("nineteen", german=19)
    for number, row in enumerate(bilingual_comments("quoter")):
        english_reply = synthetic_comment("q", "en", number, 3_100)["body"]
        rows.append(row | {"body": f"&gt; {row['body']}\n\n{english_reply}"})
    pasted = bilingual_comments("x")
    english = pasted[0]["body"]
    german = pasted[20]["body"]
    for row in bilingual_comments("paster"):
        rows.append(row | {"body": german} if row["subreddit"] == "de" else row)
    for number, row in enumerate(bilingual_comments("near_paster")):
        rows.append(row | {"body": f"{english} Post {number}."} if row["subreddit"] == "en" else row)
    for row in bilingual_comments("unknown_bot"):
        rows.append(row | {"body": row["body"] + " I am a bot and this action was performed automatically."})
    return rows


def test_false_bilinguals_are_not_taken_and_near_misses_are_explained(spark, tmp_path, dtgrams, lake_status):
    rows = [*bilingual_comments("ann"), *bilingual_comments("Nanobot"), *false_bilinguals()]
    dump = write_dump(tmp_path / "a.zst", rows)
    command = ("run", dump, "--lake", tmp_path / "lake", "--until", "select", "--set", "bots.add=Listed")
    result = dtgrams(*command, spark=spark)
    assert result.status == 1
    assert "en-de: 2 of 10 authors, the best with 20 documents; try select.min_authors=2" in result.err
    assert dtgrams(*command, "--set", "select.min_authors=2", spark=spark).status == 0
    assert authors_by_pair(spark, tmp_path / "lake") == {"en-de": ["Nanobot", "ann"]}
    totals = lake_status(tmp_path / "lake")["totals"]
    assert (totals["ingest"]["read"], totals["select"]["read"]) == (len(rows), totals["ingest"]["written"])
    assert totals["select"]["dropped"].items() >= {"bot": 80, "repeated_text": 19, "nearly_repeated": 19}.items()


def test_subreddits_can_be_the_domains_and_short_comments_be_joined(spark, tmp_path, dtgrams, ledger):
    rows = [
        row | {"subreddit": ("Cats", "dogs")[index % 2]}
        for index, row in enumerate(comments(range(8), AUTHORS[:2], ["en"]))
    ]
    (tmp_path / "a.ndjson").write_bytes(json_lines(rows + comments(range(8), AUTHORS[:1], ["de"])))
    select = {"domain": "subreddit", "join_short": "true", "min_chars": 1_200, "min_documents": 2, "min_authors": 2}
    options = [f"--set=select.{key}={value}" for key, value in select.items()]
    dtgrams(
        "run",
        tmp_path / "a.ndjson",
        "--lake",
        tmp_path / "lake",
        "--until=select",
        "--set=ingest.min_chars=500",
        *options,
        spark=spark,
    )
    assert ledger(tmp_path / "lake")["select"] == ("done", 24, 8, {"joined": 8, "other_subreddit": 8})
    assert authors_by_pair(spark, tmp_path / "lake") == {"cats-dogs": AUTHORS[:2]}
    first = Lake(spark, str(tmp_path / "lake")).read("documents").where(f"comment_ids[0] = '{rows[0]['id']}'").first()
    assert first.text == f"{rows[0]['body']}\n\n{rows[2]['body']}"


def test_a_run_that_died_reads_no_finished_file_again_and_an_erasure_reaches_what_it_left(
    spark, tmp_path, dtgrams, ledger, monkeypatch
):
    lake = tmp_path / "lake"
    dumps = [write_dump(tmp_path / f"{number}.zst", comments([number], length=1_100)) for number in range(2)]
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(ingest, "_commit", lambda *arguments: 1 / 0)
        dtgrams("ingest", *dumps, "--lake", lake, spark=spark)
    erasing = shutil.copytree(lake, tmp_path / "erasing")
    assert files_with(erasing, AUTHORS[0])
    assert dtgrams("forget", AUTHORS[0], "--in-advance", "--lake", erasing, spark=spark).status == 0
    assert not files_with(erasing, AUTHORS[0])

    # One file loses its receipt, as if it had not been finished. The other's comments get a mark that leaves their
    # size unchanged, and that reading the file again would undo.
    unfinished, finished = (lake / "incoming").glob("*.json")
    unfinished.unlink()
    part = finished.with_suffix("") / "0.parquet"
    assert b"reddit" in part.read_bytes()
    part.write_bytes(part.read_bytes().replace(b"reddit", b"marked"))
    # Several tasks sort the comments, as if there were many.
    monkeypatch.setattr(ingest.storing, "MAX_CHARS_PER_TASK", 10_000)
    dtgrams("ingest", *dumps, "--lake", lake, spark=spark)
    assert ledger(lake)["ingest"] == ("done", 24, 24, {})
    assert Lake(spark, str(lake)).read("comments").where("kind = 'marked'").count() == 12
    assert len({row.key for row in Lake(spark, str(lake)).read("comments").collect()}) == 24
    assert not (lake / "incoming").exists()


def test_one_large_dump_is_shared_with_helpers(spark, tmp_path, dtgrams, ledger, monkeypatch):
    # Helpers start only where memory is free, which depends on what else the machine runs.
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=8 * 2**30))
    # The tests' session has one core, and a helper needs a second.
    monkeypatch.setattr(Run, "cores", 2)
    short = json_lines([{"author": "a", "body": "b", "padding": "c" * 2_000}])
    dump = write_dump(tmp_path / "a.ndjson", comments(range(30), length=1_100))
    short_count = MIN_BYTES_FOR_HELPERS // 2_000
    dump.write_bytes(dump.read_bytes() + short * short_count)
    helpers = set()

    def watch():
        while not done.wait(0.05):
            helpers.update(running_helpers())

    done = threading.Event()
    threading.Thread(target=watch, daemon=True).start()
    dtgrams("ingest", dump, "--lake", tmp_path / "lake", spark=spark)
    done.set()
    assert ledger(tmp_path / "lake")["ingest"] == ("done", 360 + short_count, 360, {"too_short": short_count})
    assert helpers or os.cpu_count() == 1


def test_a_folder_whose_texts_lose_most_of_their_words_is_named(spark, tmp_path, dtgrams):
    own, quoted = texts("en", [0, 1], AUTHORS[:1], length=1_500)
    reply = f"{own.text}\n\n" + f"> {quoted.text}\n" * 3
    write_files(tmp_path / "mail", {"Ann/reply.txt": reply, "Ann/letter.txt": quoted.text})
    result = dtgrams("ingest", tmp_path / "mail", "--lake", tmp_path / "lake", spark=spark)
    assert "more than half of 1 of its texts is left out" in result.err
