"""The encode stage, and the use of its states by the later stages, by `export reference` and by `forget`."""

import pandas as pd
import pytest

import dtgrams as api
from dtgrams.lake.arrow import collect_rows, local_frame
from dtgrams.lake.queries.pairs import document_of, with_states
from dtgrams.spark import AuthorAttributor
from lakes import CONFIG, files_with
from support import AUTHORS, comments, texts, tiny_encoder, write_dump


def test_states_are_made_once_serve_the_evaluation_and_are_erased(spark, copy, tmp_path, dtgrams, ledger):
    lake = api.Lake(spark, str(copy))
    folder = tiny_encoder(tmp_path / "tiny")
    assert "encode" not in ledger(copy)
    assert (
        "would encode 49 documents" in dtgrams("run", "--lake", copy, "--dry-run", "--encoder", folder, spark=spark).out
    )

    result = dtgrams("run", "--lake", copy, "--with-subject", spark=spark)
    assert "as well as their style" in result.err and "adapted method with encoder and subject" in result.out
    # Two methods are new, and each has two draws in two directions.
    assert (ledger(copy)["encode"].read, ledger(copy)["evaluate"].read) == (49, 8)
    assert "do not measure style alone" in (copy / "report/index.html").read_text()
    assert set(pd.read_csv(copy / "report/curves.csv").model) == {"adapted+encoder+subject"}
    assert "with subject" in (copy / "report/curves-en-de-known.svg").read_text()
    scores = lake.read("scores").where("model LIKE 'adapted%'").toPandas()
    assert scores.groupby("model").f1_macro.mean().min() > 0.7 and scores.model.nunique() == 3

    # The stage stores what the same encoder gives without Spark.
    rows = collect_rows(with_states(lake.store, lake.read("documents").select("id", "author")))
    stored = [document_of(row) for row in rows[:3]]
    again = api.Encoder().transform([document_of(row | {"encoder": None}) for row in rows[:3]])
    for first, second in zip(stored, again, strict=True):
        assert first.states.tokens == second.states.tokens
        assert first.states.mean("function words") == pytest.approx(second.states.mean("function words"), abs=0.01)

    dtgrams("export", "reference", "--lake", copy, "--out", tmp_path / "reference.json", spark=spark)
    assert api.read_reference(tmp_path / "reference.json").encoder.covers(stored[0].states.encoder, ["de", "en"])

    # Switching the encoder off retires its states, and switching it on again encodes only what is new.
    dtgrams("encode", "--lake", copy, "--set=encoder=", "--set=with_subject=false", spark=spark)
    assert lake.read("states").count() == 0
    dump = write_dump(tmp_path / "more.zst", comments([4], AUTHORS[:1], ["de"]))
    dtgrams("run", dump, "--lake", copy, "--config", CONFIG, "--until=encode", "--encoder", spark=spark)
    assert (ledger(copy)["encode"].read, lake.read("states").count()) == (1, 50)

    author = stored[0].author
    assert files_with(copy / "states", author) and files_with(copy / "states", stored[0].id)
    assert dtgrams("forget", author, "--lake", copy, spark=spark).status == 0
    assert files_with(copy, author) == files_with(copy, stored[0].id) == []
    assert 0 < lake.store.read_all("states").count() < 50


def test_the_attributor_encodes_on_the_workers_and_equals_attribute(spark):
    def frame(documents):
        return local_frame(spark, map(vars, documents), "id string, author string, text string")

    known, unknown = texts("en", range(4), AUTHORS[:3]), texts("de", [7], AUTHORS[:4])
    expected = api.attribute(known=known, unknown=unknown, with_subject=True).table.set_index("id")
    answers = AuthorAttributor(withSubject=True).fit(frame(known)).transform(frame(unknown)).toPandas().set_index("id")
    assert set(answers.method) == {"adapted+encoder+subject"}
    assert answers.closest.to_dict() == expected.closest.to_dict()
    assert answers.probability.to_dict() == pytest.approx(expected.probability.to_dict(), abs=0.002)
