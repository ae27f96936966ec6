"""Delta tables, catalog tables and DataFrames as the pipeline's input."""

import json
import shutil

import pytest
from pyspark.sql import functions as F

from dtgrams import DtgramsError, Lake, load_settings, run_pipeline
from dtgrams.corpus.files import sources
from dtgrams.lake.arrow import local_frame
from lakes import CONFIG, contents, files_with
from support import AUTHORS, comments, write_dump

SCHEMA = "id string, author string, subreddit string, created_utc long, body string"
SETTINGS = load_settings(str(CONFIG))


@pytest.fixture
def frame(spark):
    return lambda rows: local_frame(spark, rows, SCHEMA)


@pytest.fixture
def ingest(spark, tmp_path, dtgrams):
    def call(*arguments):
        return dtgrams("ingest", *arguments, "--lake", tmp_path / "lake", "--config", CONFIG, spark=spark)

    return call


@pytest.fixture
def ingest_and_count(ingest, ledger, tmp_path):
    """A function that ingests, and returns that run's numbers of rows read and written, and its dropped rows."""

    def call(*arguments):
        result = ingest(*arguments)
        assert result.status == 0, result.err
        run = ledger(tmp_path / "lake")["ingest"]
        return run.read, run.written, run.dropped

    return call


def comments_by_author(spark, lake):
    rows = Lake(spark, str(lake)).read("comments").groupBy("author").count().collect()
    return {row.author: row["count"] for row in rows}


def test_a_delta_table_that_grows_and_loses_rows_gives_the_lake_of_its_last_version(
    spark, frame, tmp_path, dtgrams, lake_status, ledger
):
    table = tmp_path / "table"
    lake = tmp_path / "lake"

    def night():
        result = dtgrams("run", table, "--lake", lake, "--config", CONFIG, "--until=select", spark=spark)
        assert result.status == 0, result.err
        return result.err

    rows = [*comments(range(4), [*AUTHORS[:4], "old_name", "leaver"]), *comments([9], ["passer_by"], length=50)]
    frame(rows).write.partitionBy("subreddit").save(str(table), "delta")
    night()
    assert ledger(lake)["ingest"] == ("done", 50, 48, {"too_short": 2})
    night()
    assert ledger(lake)["ingest"].status == "skipped"

    frame([*comments([4], AUTHORS[:2]), rows[0]]).write.save(str(table), "delta", "append")
    spark.sql(f"OPTIMIZE delta.`{table}`")
    assert "would read what has changed" in dtgrams("run", table, "--lake", lake, "--dry-run", spark=spark).out
    # The rows that were read before are not even opened, neither in their first files nor in the optimised ones.
    commits = sorted(table.glob("_delta_log/*.json"))
    for path in files_added(commits[0]):
        path.unlink()
    hidden = {path: path.read_bytes() for path in files_added(commits[-1])}
    assert hidden
    for path in hidden:
        path.unlink()
    night()
    assert ledger(lake)["ingest"] == ("done", 4, 4, {})
    for path, content in hidden.items():
        path.write_bytes(content)

    spark.sql(f"ALTER TABLE delta.`{table}` SET TBLPROPERTIES (delta.enableDeletionVectors = true)")
    spark.sql(f"DELETE FROM delta.`{table}` WHERE author = 'leaver'")
    spark.sql(f"UPDATE delta.`{table}` SET author = 'new_name' WHERE author = 'old_name'")
    assert "16 rows of" in night()
    assert comments_by_author(spark, lake).keys() == {*AUTHORS[:4], "new_name"}
    final = write_dump(
        tmp_path / "final.zst", [row.asDict() for row in spark.read.load(str(table), "delta").distinct().collect()]
    )
    fresh = run_pipeline(spark, final, tmp_path / "fresh", SETTINGS, until="select")
    tables = ["comments", "authors", "documents"]
    assert contents(Lake(spark, str(lake)), tables) == contents(fresh, tables)
    assert lake_status(lake)["sources"] == {str(table): {"read": 46, "written": 44, "dropped": {"too_short": 2}}}


def files_added(commit):
    """Return the paths of the data files that a commit in a Delta table's log has added."""
    table = commit.parent.parent
    actions = [json.loads(line) for line in commit.read_text().splitlines()]
    return [table / action["add"]["path"] for action in actions if "add" in action]


def test_a_catalog_table_with_its_own_column_names_keeps_them_and_is_one_input_by_name_or_path(
    spark, frame, tmp_path, ingest, ingest_and_count, dtgrams
):
    def theirs(rows):
        marks = F.struct((F.col("id") == f"{AUTHORS[0]}-en-0").alias("was_deleted_later")).alias("_meta")
        post = F.struct(F.col("body").alias("content")).alias("post")
        time = F.timestamp_seconds("created_utc")
        return frame(rows).select("id", F.col("author").alias("User Name"), post, time.alias("Created_UTC"), marks)

    spark.sql("CREATE SCHEMA theirs")
    writer = theirs(comments([0], AUTHORS[:2])).writeTo("theirs.posts").using("delta")
    writer.tableProperty("delta.columnMapping.mode", "name").create()
    assert "has no 'text' or 'body' column, only id, User Name" in ingest("theirs.posts").err
    assert "has no column 'post.text'" in ingest("theirs.posts", "--columns=body=post.text").err
    assert "theirs.psots: no such file, folder or table" in ingest("theirs.psots").err
    columns = "--columns=body=post.content,author=user name"
    assert ingest_and_count("theirs.posts", columns) == (4, 3, {"deleted": 1})
    assert {row.created for row in Lake(spark, str(tmp_path / "lake")).read("comments").collect()} == {1_500_000_000}

    theirs(comments([1], AUTHORS[:1])).writeTo("theirs.posts").append()
    assert ingest_and_count("spark_catalog.theirs.posts", columns) == (2, 2, {})
    # Other filters read the table again, though it is not named.
    assert ingest_and_count("--set=ingest.min_words=1000")[:2] == (6, 0)
    assert ingest_and_count("spark_catalog.theirs.posts", "--set=ingest.min_words=50") == (6, 5, {"deleted": 1})
    location = spark.sql("DESCRIBE DETAIL theirs.posts").first().location
    assert ingest_and_count(location, columns) == (0, 0, {})
    assert "with 5 comments" in dtgrams("remove", location, "--lake", tmp_path / "lake", spark=spark).out
    assert comments_by_author(spark, tmp_path / "lake") == {}
    assert Lake(spark, str(tmp_path / "lake")).read("input_rows").isEmpty()


def test_dataframes_add_up_unless_one_is_a_new_state_of_another(spark, frame, tmp_path):
    def night(inputs):
        lake = run_pipeline(spark, inputs, tmp_path / "lake", SETTINGS, until="ingest")
        return lake.read("runs").orderBy(F.desc("number")).first().read, comments_by_author(spark, tmp_path / "lake")

    ann, bo, cy, di = (comments([0], [name]) for name in ("ann", "bo", "cy", "di"))
    assert night(frame(ann + bo)) == (4, {"ann": 2, "bo": 2})
    assert night([frame(cy).toPandas()]) == (2, {"ann": 2, "bo": 2, "cy": 2})
    assert night(frame(ann + bo + di)) == (2, {"ann": 2, "bo": 2, "cy": 2, "di": 2})
    assert night(frame(ann + di)) == (2, {"ann": 2, "cy": 2, "di": 2})
    # With a name, nothing is guessed.
    assert night({"guests": frame(bo)})[1] == {"ann": 2, "bo": 2, "cy": 2, "di": 2}
    assert night({"guests": frame([])})[1] == {"ann": 2, "cy": 2, "di": 2}


def test_a_table_with_bad_rows_stops_no_other_input_and_keeps_its_rows(spark, frame, tmp_path):
    def night(rows, *others):
        run_pipeline(spark, [{"posts": rows}, *others], tmp_path / "lake", SETTINGS, until="ingest")

    night(frame(comments([0], ["ann"])))
    dump = write_dump(tmp_path / "a.zst", comments([0], ["bo"]))
    with pytest.raises(DtgramsError, match=r"dataframe:posts: no row has an author"):
        night(frame(comments([0, 1], ["cy"])).withColumn("author", F.lit(None)), dump)
    with pytest.raises(DtgramsError, match="dataframe:posts: 'klingonese' is not a language"):
        night(
            frame(comments([0], ["cy"])).withColumnRenamed("body", "text").withColumn("language", F.lit("klingonese"))
        )
    with pytest.raises(DtgramsError, match="has the type binary"):
        night(frame(comments([0], ["cy"])).withColumn("body", F.col("body").cast("binary")))
    assert comments_by_author(spark, tmp_path / "lake") == {"ann": 2, "bo": 2}


def test_a_forgotten_author_stays_out_when_their_table_is_read_again(
    spark, frame, tmp_path, ingest, ingest_and_count, dtgrams
):
    table = tmp_path / "table"
    frame(comments([0], ["stays", "private_person", "leaver"])).write.save(str(table), "delta")
    ingest(table)
    assert dtgrams("forget", "private_person", "--lake", tmp_path / "lake", spark=spark).status == 0
    spark.sql(f"DELETE FROM delta.`{table}` WHERE author = 'leaver'")
    moved = shutil.move(table, tmp_path / "moved")
    assert ingest_and_count(moved) == (4, 2, {"erased": 2})
    assert comments_by_author(spark, tmp_path / "lake") == {"stays": 2}
    assert not files_with(tmp_path / "lake", "private_person")


def test_what_an_earlier_release_read_from_a_delta_tables_loose_files_gives_way_to_the_table(
    spark, frame, tmp_path, ingest, monkeypatch
):
    table = tmp_path / "table"
    frame(comments([0], ["stays", "leaver"])).coalesce(1).write.save(str(table), "delta")
    spark.sql(f"DELETE FROM delta.`{table}` WHERE author = 'leaver'")
    with monkeypatch.context() as patch:
        patch.setattr(sources, "refuse_files_of_tables", lambda paths: None)
        ingest(f"{table}/*.parquet")
    assert comments_by_author(spark, tmp_path / "lake") == {"stays": 4, "leaver": 2}
    assert ingest(table).status == 0
    assert comments_by_author(spark, tmp_path / "lake") == {"stays": 2}


def test_a_night_that_dies_before_its_table_is_listed_is_done_again_once(
    spark, frame, tmp_path, ingest, ingest_and_count, monkeypatch
):
    table = tmp_path / "table"
    frame(comments([0], ["ann"])).write.save(str(table), "delta")
    ingest(table)
    frame(comments([0], ["bo"])).write.save(str(table), "delta", "append")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("dtgrams.stages.ingest.tables.save_sources", lambda *arguments: 1 / 0)
        ingest(table)
    assert ingest_and_count(table) == (2, 2, {})
    assert comments_by_author(spark, tmp_path / "lake") == {"ann": 2, "bo": 2}
