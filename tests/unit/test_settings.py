import msgspec
import pytest

from dtgrams.config import Settings, load_settings
from dtgrams.errors import SettingsError
from support import ROOT, comments, write_dump


def test_a_file_then_assignments_change_the_defaults(tmp_path):
    (tmp_path / "a.toml").write_bytes(b'\xef\xbb\xbfseed = 3\r\npairs = ["DE-en"]\r\n[svm]\r\nc = [2]\r\n')
    settings = load_settings(
        str(tmp_path / "a.toml"), ["svm.c=0.1,10", 'features=["char-3", "life"]', "select.min_chars=300"]
    )
    assert (settings.seed, settings.pairs, settings.svm.c, settings.features) == (
        3,
        ("en-de",),
        (0.1, 10),
        ("char-3", "life"),
    )
    assert settings.ingest.min_chars == 300
    assert load_settings(base=settings.public()) == settings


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
    assert settings.counted == ["char-3", "pq-2-3-upos"]
    with pytest.raises(ValueError, match="unknown method 'nearest'; choose from auto, blend, delta"):
        load_settings(assignments=["evaluate.methods=nearest"])


def test_the_papers_grid_is_whole():
    settings = load_settings(str(ROOT / "conf/paper.toml"))
    models = [method.name for method, _, _ in settings.configurations()]
    assert {model: models.count(model) for model in set(models)} == {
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
        for name in [f"{section}.{key}" for key in values] if isinstance(values, dict) else [section]:
            assert f"`{name}`" in manual


def test_names_that_look_like_numbers_stay_names(tmp_path):
    assert load_settings(None, ["bots.add=12_34,1e5,0x1f,true,'007'"]).bots.add == (
        "007",
        "0x1f",
        "12_34",
        "1e5",
        "true",
    )
    (tmp_path / "a.toml").write_text("bots.exempt = [12_34]")
    with pytest.raises(SettingsError, match="put each name in quotes"):
        load_settings(str(tmp_path / "a.toml"))
