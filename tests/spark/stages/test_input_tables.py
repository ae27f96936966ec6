"""Delta tables, catalog tables and DataFrames as the pipeline's input."""

import json
import shutil

import pytest
from pyspark.sql import functions as F

from dtgrams import DtgramsError, Lake, load_settings, run_pipeline
from dtgrams.corpus.files import opening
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


def authors(spark, lake):
    rows = Lake(spark, str(lake)).read("comments").groupBy("author").count().collect()
    return {row.author: row["count"] for row in rows}


def test_a_delta_table_that_grows_and_loses_rows_gives_the_lake_of_its_last_version(spark, frame, tmp_path, dtgrams):
    table, lake = tmp_path / "table", tmp_path / "lake"

    def night():
        result = dtgrams("run", table, "--lake", lake, "--config", CONFIG, "--until=select", spark=spark)
        assert result.status == 0, result.err
        return result.err

    rows = [*comments(range(4), [*AUTHORS[:4], "old_name", "leaver"]), *comments([9], ["passer_by"], length=50)]
    frame(rows).write.partitionBy("subreddit").save(str(table), "delta")
    assert "ingest: read 50, wrote 48, dropped too_short 2" in night()
    assert "ingest: nothing new" in night()

    frame([*comments([4], AUTHORS[:2]), rows[0]]).write.save(str(table), "delta", "append")
    spark.sql(f"OPTIMIZE delta.`{table}`")
    assert "would read what has changed" in dtgrams("run", table, "--lake", lake, "--dry-run", spark=spark).out
    # The rows that were read before are not even opened.
    first_commit = (table / "_delta_log" / f"{0:020}.json").read_text().splitlines()
    for action in (json.loads(line)["add"] for line in first_commit if line.startswith('{"add"')):
        (table / action["path"]).unlink()
    hidden = {path: path.read_bytes() for path in table.rglob("*.parquet") if path.name in last_commit(table, "add")}
    assert hidden
    for path in hidden:
        path.unlink()
    assert "ingest: read 4, wrote 4" in night()
    for path, content in hidden.items():
        path.write_bytes(content)

    spark.sql(f"ALTER TABLE delta.`{table}` SET TBLPROPERTIES (delta.enableDeletionVectors = true)")
    spark.sql(f"DELETE FROM delta.`{table}` WHERE author = 'leaver'")
    spark.sql(f"UPDATE delta.`{table}` SET author = 'new_name' WHERE author = 'old_name'")
    assert "16 rows of" in night()
    assert authors(spark, lake).keys() == {*AUTHORS[:4], "new_name"}
    final = write_dump(
        tmp_path / "final.zst", [row.asDict() for row in spark.read.load(str(table), "delta").distinct().collect()]
    )
    fresh = run_pipeline(spark, final, tmp_path / "fresh", SETTINGS, until="select")
    tables = ["comments", "authors", "documents"]
    assert contents(Lake(spark, str(lake)), tables) == contents(fresh, tables)
    status = json.loads(dtgrams("status", "--lake", lake, "--json", spark=spark).out)
    assert status["sources"] == {str(table): {"read": 46, "written": 44, "dropped": {"too_short": 2}}}


def last_commit(table, kind):
    lines = max(table.glob("_delta_log/*.json")).read_text().splitlines()
    return {json.loads(line)[kind]["path"].rpartition("/")[2] for line in lines if line.startswith(f'{{"{kind}"')}


def test_a_catalog_table_with_its_own_column_names_keeps_them_and_is_one_input_by_name_or_path(
    spark, frame, tmp_path, ingest, dtgrams
):
    def theirs(rows):
        marks = F.struct((F.col("id") == f"{AUTHORS[0]}-en-0").alias("was_deleted_later")).alias("_meta")
        post, time = F.struct(F.col("body").alias("content")).alias("post"), F.timestamp_seconds("created_utc")
        return frame(rows).select("id", F.col("author").alias("User Name"), post, time.alias("Created_UTC"), marks)

    spark.sql("CREATE SCHEMA theirs")
    writer = theirs(comments([0], AUTHORS[:2])).writeTo("theirs.posts").using("delta")
    writer.tableProperty("delta.columnMapping.mode", "name").create()
    assert "has no 'text' or 'body' column, only id, User Name" in ingest("theirs.posts").err
    assert "has no column 'post.text'" in ingest("theirs.posts", "--columns=body=post.text").err
    assert "theirs.psots: no such file, folder or table" in ingest("theirs.psots").err
    assert (
        "read 4, wrote 3, dropped deleted 1"
        in ingest("theirs.posts", "--columns=body=post.content,author=user name").err
    )
    assert {row.created for row in Lake(spark, str(tmp_path / "lake")).read("comments").collect()} == {1_500_000_000}

    theirs(comments([1], AUTHORS[:1])).writeTo("theirs.posts").append()
    assert "read 2, wrote 2" in ingest("spark_catalog.theirs.posts", "--columns=body=post.content,author=user name").err
    # Other filters read the table again, though it is not named.
    assert "read 6, wrote 0" in ingest("--set=ingest.min_words=1000").err
    assert "read 6, wrote 5" in ingest("spark_catalog.theirs.posts", "--set=ingest.min_words=50").err
    location = spark.sql("DESCRIBE DETAIL theirs.posts").first().location
    assert "read 0, wrote 0" in ingest(location, "--columns=body=post.content,author=user name").err
    assert "with 5 comments" in dtgrams("remove", location, "--lake", tmp_path / "lake", spark=spark).out
    assert authors(spark, tmp_path / "lake") == {}
    assert Lake(spark, str(tmp_path / "lake")).read("input_rows").isEmpty()


def test_dataframes_add_up_unless_one_is_a_new_state_of_another(spark, frame, tmp_path):
    def night(inputs):
        lake = run_pipeline(spark, inputs, tmp_path / "lake", SETTINGS, until="ingest")
        return lake.read("runs").orderBy(F.desc("number")).first().read, authors(spark, tmp_path / "lake")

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
    with pytest.raises(DtgramsError, match=r"dataframe:posts: 4 of 4 rows read are bad \(no_author 4\)"):
        night(frame(comments([0, 1], ["cy"])).withColumn("author", F.lit(None)), dump)
    with pytest.raises(DtgramsError, match="dataframe:posts: 'klingonese' is not a language"):
        night(
            frame(comments([0], ["cy"])).withColumnRenamed("body", "text").withColumn("language", F.lit("klingonese"))
        )
    with pytest.raises(DtgramsError, match="has the type binary"):
        night(frame(comments([0], ["cy"])).withColumn("body", F.col("body").cast("binary")))
    assert authors(spark, tmp_path / "lake") == {"ann": 2, "bo": 2}


def test_a_forgotten_author_stays_out_when_their_table_is_read_again(spark, frame, tmp_path, ingest, dtgrams):
    table = tmp_path / "table"
    frame(comments([0], ["stays", "private_person", "leaver"])).write.save(str(table), "delta")
    ingest(table)
    assert dtgrams("forget", "private_person", "--lake", tmp_path / "lake", spark=spark).status == 0
    spark.sql(f"DELETE FROM delta.`{table}` WHERE author = 'leaver'")
    moved = shutil.move(table, tmp_path / "moved")
    assert "read 4, wrote 2, dropped erased 2" in ingest(moved).err
    assert authors(spark, tmp_path / "lake") == {"stays": 2}
    assert not files_with(tmp_path / "lake", "private_person")


def test_what_an_earlier_release_read_from_a_delta_tables_loose_files_gives_way_to_the_table(
    spark, frame, tmp_path, ingest, monkeypatch
):
    table = tmp_path / "table"
    frame(comments([0], ["stays", "leaver"])).coalesce(1).write.save(str(table), "delta")
    spark.sql(f"DELETE FROM delta.`{table}` WHERE author = 'leaver'")
    with monkeypatch.context() as patch:
        patch.setattr(opening, "refuse_files_of_tables", lambda paths: None)
        ingest(f"{table}/*.parquet")
    assert authors(spark, tmp_path / "lake") == {"stays": 4, "leaver": 2}
    assert ingest(table).status == 0
    assert authors(spark, tmp_path / "lake") == {"stays": 2}


def test_a_night_that_dies_before_its_table_is_listed_is_done_again_once(spark, frame, tmp_path, ingest, monkeypatch):
    table = tmp_path / "table"
    frame(comments([0], ["ann"])).write.save(str(table), "delta")
    ingest(table)
    frame(comments([0], ["bo"])).write.save(str(table), "delta", "append")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("dtgrams.stages.ingest.tables.save_sources", lambda *arguments: 1 / 0)
        ingest(table)
    assert "read 2, wrote 2" in ingest(table).err
    assert authors(spark, tmp_path / "lake") == {"ann": 2, "bo": 2}
