"""Only what the evaluation needs is parsed."""

from collections import Counter

from dtgrams import Lake, load_settings
from dtgrams.engine.run import Run
from dtgrams.evaluation.trials import Entry, draw_trials
from dtgrams.lake.queries import samples
from dtgrams.stages import translate
from lakes import CONFIG, contents
from support import AUTHORS


def test_a_sample_has_every_authors_first_documents_or_only_those_of_the_drawn_authors(spark):
    entries = [Entry(f"{n:02}{side}{a}", f"a{a}", side) for a in range(60) for side in ("en", "de") for n in range(35)]
    documents = spark.createDataFrame(entries).selectExpr("*", "domain AS language", "array('en-de') AS pairs")

    def sampled(*settings):
        rows = samples.sampled(documents, load_settings(None, ["evaluate.draws=2", *settings]))
        return [Entry(*row) for row in rows.select(*Entry._fields).collect()]

    assert sorted(sampled("parse.all=true")) == sorted(sampled("evaluate.documents=40")) == sorted(entries)
    usual, fewest = sampled(), sampled("evaluate.candidates=")
    assert sorted(usual) == sorted(each for each in entries if each.id < "30")
    trials = draw_trials(usual, draws=2, authors=10, documents=10)
    assert trials == draw_trials(fewest, draws=2, authors=10, documents=10)
    drawn = {entry.author for trial in trials for entry in (*trial.train, *trial.background)}
    assert {each.author for each in fewest} == drawn and len(drawn) < 60


def test_documents_beyond_the_sample_wait_until_they_are_asked_for(spark, built, copy, tmp_path, dtgrams, monkeypatch):
    monkeypatch.setattr(samples, "BACKGROUND_DOCUMENTS", 3)
    settings = [f"--set=evaluate.{each}" for each in ("documents=2", "known=1,3", "candidates=2,3")]
    assert dtgrams("run", "--lake", copy, *settings, "--until=evaluate", spark=spark).status == 0
    lake = Lake(spark, str(copy))
    assert Counter(row.author for row in lake.read("parses").collect()) == dict.fromkeys(AUTHORS, 6) | {"monoglot": 1}
    # Six authors make two blocks of three.
    curves = lake.read("curves").collect()
    assert sorted(Counter(key for key, _ in {(row.key, row.author) for row in curves}).values()) == [3, 3]
    assert (len(curves), {row.documents for row in curves}) == (6 * 2 * 2 * 2, {3})
    result = dtgrams("export", "parses", "--lake", copy, "--out", tmp_path / "parses.jsonl", spark=spark)
    assert "12 documents are not parsed" in result.err
    to_english = load_settings(None, ["translate.directions=de-en", "evaluate.documents=2", "evaluate.known=3"])
    translated = {row.id for row in translate.wanted(Run(lake.store, to_english)).collect()}
    assert translated == {each for row in lake.read("samples").where("domain = 'de'").collect() for each in row.ids}
    assert len(translated) == 6 * 3

    result = dtgrams("run", "--lake", copy, "--config", CONFIG, "--set=parse.all=true", "--until=evaluate", spark=spark)
    assert "parse: read 0," in result.err
    assert contents(lake) == contents(Lake(spark, str(built / "lake")))
