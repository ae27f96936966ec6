"""The pipeline's settings, and which of them a command uses on a lake."""

from collections import Counter

import msgspec
import pytest

from dtgrams import lake_settings
from dtgrams.cli.arguments import argument_parser
from dtgrams.cli.opening import command_settings
from dtgrams.config import Settings, load_settings
from dtgrams.engine.settings import with_stored_models
from dtgrams.errors import SettingsError
from dtgrams.lake.files.folder import Folder
from dtgrams.lake.files.lock import Lock
from dtgrams.stages import STAGE_NAMES
from support import ROOT, comments, write_dump

STORED_CHANGES = ["models=compact", "select.min_documents=4", "evaluate.draws=2"]
LAKE_COMMANDS = [
    "run",
    *STAGE_NAMES,
    "status",
    "export scores --out=a.csv",
    "compare en-de --out=a.csv",
    "forget somebody",
    "remove a.zst",
]


@pytest.fixture
def lake(tmp_path):
    """The folder of a lake that has stored `STORED_CHANGES`, and has no tables."""
    folder = Folder(str(tmp_path / "lake"))
    with Lock(folder):
        folder.update(settings=load_settings(assignments=STORED_CHANGES).recordable_values())
    return folder


@pytest.fixture
def write_config(tmp_path):
    def write(content):
        (tmp_path / "settings.toml").write_text(content)
        return str(tmp_path / "settings.toml")

    return write


def settings_for(command, lake, *options):
    arguments = argument_parser().parse_args([*command.split(), "--lake", lake.url, *options])
    return command_settings(arguments, lake)


def test_a_file_then_assignments_change_the_defaults(tmp_path):
    (tmp_path / "a.toml").write_bytes(b'\xef\xbb\xbfseed = 3\r\npairs = ["DE-en"]\r\n[svm]\r\nc = [2]\r\n')
    settings = load_settings(
        str(tmp_path / "a.toml"), ["svm.c=0.1,10", 'features=["char-3", "life"]', "select.min_chars=300"]
    )
    assert settings.seed == 3
    assert settings.pairs == ("en-de",)
    assert settings.svm.c == (0.1, 10)
    assert settings.features == ("char-3", "life")
    assert settings.ingest.min_chars == 300
    assert load_settings(base=settings.recordable_values()) == settings


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--set=select.min_documnts=5", "did you mean 'select.min_documents'"),
        ("--set=evaluate.draws=0", "evaluate.draws"),
        ("--set=evaluate.draws=many", "evaluate.draws"),
        ("--set=weight.idf=test", "weight.idf"),
        ("--set=features=pq-5-5-upos", "unknown feature"),
        ("--set=cnn.features=life", "no sequence"),
        ("--set=seed", "key=value"),
        ("--pairs=en-en", "not a pair"),
        ("--pairs=de-german", "not a pair"),
        ("--pairs=en-xx", "not a language"),
        ("--config=absent.toml", "absent.toml"),
        ("--models=compcat", "expected auto, official, compact"),
    ],
)
def test_a_wrong_setting_is_named_and_makes_no_lake(dtgrams, tmp_path, option, message):
    result = dtgrams("run", write_dump(tmp_path / "a.zst", comments([0])), "--lake", tmp_path / "lake", option)
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert message in result.err
    assert not (tmp_path / "lake").exists()


def test_any_method_can_be_named_and_runs_once_with_the_counts_that_it_needs():
    settings = load_settings(assignments=["features=char-3", "evaluate.methods=auto,adapted,delta,paper,svm,isg"])
    assert [(method.name, feature) for method, feature, _ in settings.configurations()] == [
        ("adapted", "adapted"),
        ("delta", "words"),
        ("svm", "pq-2-3-upos"),
        ("isg", "LemFreqLexMorVocSuf"),
        ("svm", "char-3"),
    ]
    assert settings.counted_features == ["char-3", "pq-2-3-upos"]
    with pytest.raises(ValueError, match="unknown method 'nearest'; choose from auto, blend, delta"):
        load_settings(assignments=["evaluate.methods=nearest"])


def test_the_papers_grid_is_whole():
    settings = load_settings(str(ROOT / "conf/paper.toml"))
    assert Counter(method.name for method, _, _ in settings.configurations()) == {
        "svm": 136 * 3,
        "xgboost": 136,
        "doc2vec": 123 * 5,
        "cnn": 123 * 3,
    }
    assert len(settings.pairs) == 5


@pytest.mark.parametrize(
    "path", [*ROOT.glob("conf/*.toml"), *ROOT.glob("benchmarks/conf/*.toml")], ids=lambda path: path.name
)
def test_every_shipped_file_loads(path):
    assert load_settings(str(path)) != Settings()


def test_the_manual_lists_every_setting():
    manual = (ROOT / "docs/settings.md").read_text()
    for section, values in msgspec.to_builtins(Settings()).items():
        names = [f"{section}.{key}" for key in values] if isinstance(values, dict) else [section]
        for name in names:
            assert f"`{name}`" in manual


def test_names_that_look_like_numbers_stay_names(tmp_path):
    settings = load_settings(assignments=["bots.add=12_34,1e5,0x1f,true,'007'"])
    assert settings.bots.add == ("007", "0x1f", "12_34", "1e5", "true")
    (tmp_path / "a.toml").write_text("bots.exempt = [12_34]")
    with pytest.raises(SettingsError, match="put each name in quotes"):
        load_settings(str(tmp_path / "a.toml"))


@pytest.mark.parametrize("command", LAKE_COMMANDS)
def test_every_command_starts_from_the_stored_settings(command, lake):
    assert settings_for(command, lake, "--set=seed=7") == load_settings(assignments=[*STORED_CHANGES, "seed=7"])


@pytest.mark.parametrize("command", LAKE_COMMANDS)
def test_for_every_command_a_file_replaces_the_stored_settings_except_the_models(command, lake, write_config):
    config = write_config("seed = 1\n[evaluate]\ndraws = 3")
    expected = load_settings(assignments=["models=compact", "evaluate.draws=3", "seed=7"])
    assert settings_for(command, lake, "--config", config, "--set=seed=7") == expected
    assert lake_settings(lake.url, config, ["seed=7"]) == expected


def test_an_empty_file_gives_the_defaults_and_keeps_the_parser(lake, write_config):
    parser_choice = ["parser=spark-nlp", "models=/my/models"]
    lake.update(settings=load_settings(assignments=[*parser_choice, "seed=7"]).recordable_values())
    assert lake_settings(lake.url, write_config("")) == load_settings(assignments=parser_choice)


def test_the_models_change_when_a_file_or_an_option_names_others(lake, write_config):
    assert settings_for("parse", lake, "--config", write_config('models = "auto"')).models == "auto"
    assert settings_for("parse", lake, "--config", write_config(""), "--models=official").models == "official"


@pytest.mark.parametrize("command", ["run", "ingest", "remove a.zst"])
def test_a_file_with_only_sparks_settings_leaves_the_stored_settings_in_force(command, lake, write_config):
    settings = settings_for(command, lake, "--config", write_config('[spark]\njars = "my-jars"'))
    assert settings == load_settings(assignments=[*STORED_CHANGES, "spark.jars=my-jars"])


def test_settings_from_python_keep_the_lakes_models_unless_they_name_other_models_or_another_parser(lake):
    def models_used(*assignments):
        return with_stored_models(load_settings(assignments=assignments), lake).models

    assert models_used() == "compact"
    assert models_used("models=official") == "official"
    assert models_used("parser=spark-nlp") == "auto"


def test_settings_from_python_keep_a_lakes_spark_nlp_parser_unless_they_name_models(lake):
    def parser_used(*assignments):
        settings = with_stored_models(load_settings(assignments=assignments), lake)
        return settings.parser, settings.models

    lake.update(settings={"parser": "spark-nlp", "models": "/my-models"})
    assert parser_used("seed=7") == ("spark-nlp", "/my-models")
    assert parser_used("models=compact") == ("stanza", "compact")


def test_names_and_quotations_in_the_report_are_never_inherited(lake):
    lake.update(settings=load_settings(assignments=["report.names=true", "report.examples=true"]).recordable_values())
    assert lake_settings(lake.url) == load_settings()
    assert settings_for("report", lake, "--names").report.names


def test_a_lake_from_before_the_setting_existed_goes_on_parsing_every_document(lake):
    lake.update(settings={"seed": 7})
    assert lake_settings(lake.url).parse.all


def test_status_needs_spark_only_if_the_file_changes_the_lakes_settings(
    lake, write_config, dtgrams, monkeypatch, tmp_path
):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    monkeypatch.delenv("PYSPARK_GATEWAY_PORT", raising=False)
    same_figures = "select.min_documents = 4\nevaluate.draws = 2\nreport.names = true"
    assert dtgrams("status", "--lake", lake.url, "--config", write_config(same_figures)).status == 0
    # This file takes `select.min_documents` back to its default.
    result = dtgrams("status", "--lake", lake.url, "--config", write_config("evaluate.draws = 2"))
    assert result.status == 1
    assert "Java" in result.err
