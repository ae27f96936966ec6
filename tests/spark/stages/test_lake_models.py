"""Which models a lake parses with: `auto`, and downloaded ones that Stanford may replace."""

import shutil

from dtgrams import Lake, lake_settings, load_settings, run_pipeline
from lakes import CONFIG
from sites import add_language, model_site
from support import texts, write_dump

OTHERS = [f"other_{number}" for number in range(5)]


def rows_labelled(language, documents):
    return [{"author": document.author, "language": language, "text": document.text} for document in documents]


def test_a_lake_keeps_its_models_under_a_config_that_names_none(spark, copy, tmp_path, dtgrams, ledger):
    (tmp_path / "a.toml").write_text(CONFIG.read_text().replace('models = "compact"', ""))
    assert load_settings(str(tmp_path / "a.toml")).models == "auto"
    result = dtgrams("run", "--lake", copy, "--config", tmp_path / "a.toml", "--until=parse", spark=spark)
    assert result.status == 0, result.err
    assert ledger(copy)["parse"].status == "skipped"
    run_pipeline(spark, [], str(copy), load_settings(str(tmp_path / "a.toml")), until="parse")
    assert lake_settings(str(copy)).models == "compact"


def test_auto_downloads_what_it_lacks_and_the_lake_keeps_those_weights(
    spark, copy, tmp_path, dtgrams, lake_status, ledger, monkeypatch
):
    # German texts stand in for Italian, which the compact models lack.
    rows = rows_labelled("en", texts("en", range(4), OTHERS)) + rows_labelled("it", texts("de", range(4), OTHERS))
    dump = write_dump(tmp_path / "more.jsonl", rows)

    def run(*options):
        result = dtgrams("run", dump, "--lake", copy, "--until=parse", *options, spark=spark)
        assert result.status == 0, result.err
        return result.err

    with model_site(tmp_path, monkeypatch) as site:
        # The site has no listing yet.
        messages = run("--models=auto")
        assert "could not be downloaded" in messages and "en-it is left out" in messages
        assert ledger(copy)["parse"].read == 0

        add_language(site, "it", weights="de")
        messages = run()
        assert "(en 20, it 20) with" in messages and "compact and official default_fast models" in messages
        assert not lake_status(copy)["left_out"]
        parses = Lake(spark, str(copy)).read("parses").selectExpr("language", "split(models, ', ')[1]").distinct()
        assert dict(parses.collect()) == {
            "en": "compact models",
            "de": "compact models",
            "it": "official default_fast models",
        }

        # Stanford replaces the weights, and a new driver has a document to parse.
        add_language(site, "it", weights="nl")
        monkeypatch.setenv("DTGRAMS_MODEL_DIR", str(tmp_path / "new driver"))
        write_dump(dump, [*rows, rows[-1] | {"text": texts("de", [9])[0].text}])
        run()
        assert ledger(copy)["parse"].read == 1
        assert not (tmp_path / "new driver").exists()

        shutil.rmtree(copy / "models")
        refusal = dtgrams("run", "--lake", copy, "--set=parse.all=true", spark=spark)
        assert refusal.status == 1 and "--update-models" in refusal.err
        run("--update-models")
        assert ledger(copy)["parse"].read == 21
        run()
        assert ledger(copy)["parse"].status == "skipped"
