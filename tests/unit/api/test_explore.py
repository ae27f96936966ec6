import io
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from scipy.stats import zscore
from sklearn.decomposition import PCA

import dtgrams as api
from dtgrams import Document
from dtgrams.exploration import items, trees
from support import AUTHORS, parsed, texts, write_files, write_table

FIGURES = {"dendrogram", "consensus", "pca", "loadings", "distances", "zeta", "rolling"}


@pytest.fixture(scope="module")
def study(tutorial):
    return api.explore(api.read_table(tutorial / "known"), unknown=tutorial / "unknown")


def branches(nodes):
    """The texts below each node."""
    below = {node: {text} if count == 1 else set() for node, text, count in nodes[["node", "text", "texts"]].to_numpy()}
    for node in nodes[1:][::-1].itertuples():
        below[node.parent] |= below[node.node]
    return below


def test_each_figure_lies_beside_the_numbers_that_python_gives(tutorial, study, tmp_path, dtgrams):
    assert (
        dtgrams("explore", tutorial / "known", "--unknown", tutorial / "unknown", "--out", tmp_path / "a").status == 0
    )
    study.save(tmp_path / "b")
    ours, pythons = ({each.name: each.read_bytes() for each in (tmp_path / name).iterdir()} for name in "ab")
    assert ours == pythons
    assert {name[:-4] for name in ours if name.endswith(".svg")} == FIGURES
    for name in FIGURES:
        assert f'href="{name}.csv"' in ours["index.html"].decode()
        assert len(pd.read_csv(io.BytesIO(ours[f"{name}.csv"]))) == len(study.tables[name]) > 5


def test_the_dendrogram_and_the_components_are_scipys_and_scikit_learns(study):
    names = list(study.distances.index)
    heights = squareform(hierarchy.cophenet(hierarchy.linkage(squareform(study.distances, checks=False), "ward")))
    below, height = branches(study.dendrogram), dict(zip(study.dendrogram.node, study.dendrogram.height, strict=True))
    for first, second in combinations(range(len(names)), 2):
        ours = min(height[node] for node, own in below.items() if {names[first], names[second]} <= own)
        assert ours == pytest.approx(heights[first, second])
    z_scores = zscore(study.frequencies.to_numpy(), ddof=1)
    model = PCA(2).fit(z_scores)
    np.testing.assert_allclose(np.abs(study.pca[["pc1", "pc2"]]), np.abs(model.transform(z_scores)), atol=1e-8)
    assert study.pca.variance2[0] == pytest.approx(model.explained_variance_ratio_[1])
    assert study.loadings.pc2[3] == pytest.approx(np.corrcoef(z_scores[:, 3], study.pca.pc2)[0, 1])


def test_the_consensus_groups_each_writers_works_and_the_page_says_where_it_cannot(tutorial):
    corpus = api.read_table(tutorial / "known")
    study = api.explore(corpus)
    found = branches(study.consensus).values()
    assert all({f"{name}_First", f"{name}_Second", f"{name}_Third"} in found for name in "ABCDE")
    assert study.groups.support.min() > 0.5 and "<b>No" not in study._repr_html_()
    wrong = api.explore(corpus.assign(author=corpus.author.where(corpus.id != "A_First.txt", "B")))
    assert wrong.groups.query("support <= 0.5")[["group", "strays"]].to_numpy().tolist()[-1] == ["B", 1]
    assert "1 of these texts is nearer to another author" in wrong._repr_html_()


def test_the_consensus_keeps_only_what_more_than_half_of_the_trees_have():
    whole, ab, cd, bc = map(frozenset, ([0, 1, 2, 3], [0, 1], [2, 3], [1, 2]))
    assert trees.consensus([[ab, cd, whole], [ab, cd, whole], [ab, whole], [bc, whole]]) == {ab: 0.75, whole: 1}
    assert [each.tolist() for each in trees.vocabularies([2, 3], 0, 0)] == [[0, 1], [0, 1, 2]]
    assert len({tuple(each) for each in trees.vocabularies([50], 4, 0)}) == 4
    assert trees.vocabulary_sizes(300) == list(range(100, 1_001, 100))


def test_zeta_is_the_difference_in_the_share_of_segments():
    def text(author, *marked):
        return Document(" ".join(" ".join([*each.split(), *["so"] * 20][:20]) for each in marked), "en", author)

    corpus = [
        text("ann", "upon upon", "upon", "upon while", ""),
        text("bob", "whilst while", "while"),
        text("cy", "upon", "upon"),
    ]
    found = api.zeta(corpus, "ann", "bob", segment=20)
    assert found[["gram", "zeta"]].to_numpy().tolist() == [["upon", 0.75], ["whilst", -0.5], ["while", -0.75]]
    assert api.zeta(corpus, "Bob", segment=20).share_second.tolist() == pytest.approx([1 / 6, 0, 5 / 6])
    assert api.zeta(corpus, "ann,cy", segment=20).zeta[0] == pytest.approx(5 / 6)


def test_rolling_finds_where_the_hand_changes_and_never_learns_from_the_text_itself(tutorial, study):
    closest = study.rolling.groupby((study.rolling.first_word + study.rolling.last_word) / 2).closest.first()
    assert set(closest.loc[:3_700]) == {"A"} and set(closest.loc[4_400:]) == {"D"}
    serial = tutorial / "unknown/serial.txt"
    for text in (serial, Document(serial.read_text())):
        pd.testing.assert_frame_equal(api.rolling(tutorial / "known", text), study.rolling)
    corpus = api.read_table(tutorial / "known").query("author != 'A' or work == 'First'")
    assert "A" not in set(api.rolling(corpus, "A_First").candidate)


@pytest.mark.parametrize("feature", ["words-2", "char-4", "upos-1", "pq-2-3-upos", "path-dep"])
def test_every_picture_can_be_made_of_any_feature(feature):
    study = api.explore(parsed("en"), feature=feature, rolling="writer_00-en-0", window=40)
    assert study.tables.keys() > FIGURES
    assert study.zeta.zeta.abs().max() > 0.2


def test_across_languages_texts_lie_by_their_writers_and_not_by_their_languages():
    def neighbours(study):
        return [(name.split("-"), row.drop(name).idxmin().split("-")) for name, row in study.distances.iterrows()]

    corpus = [each for each in parsed("en") + parsed("de") if each.id.endswith("0")]
    by_syntax, by_words = api.explore(corpus), api.explore(corpus, feature="words")
    assert np.mean([ours[0] == other[0] for ours, other in neighbours(by_syntax)]) > 0.7
    assert all(ours[1] == other[1] for ours, other in neighbours(by_words))
    assert not by_syntax.remarks and "the language decides" in by_words.remarks[0]


def test_a_few_texts_in_another_language_are_named_and_change_no_default():
    study = api.explore(texts("en", range(6)) + texts("de", [0], AUTHORS[:3]))
    assert "the" in study.frequencies and "writer_00-de-0 (de)" in study.remarks[0]


def test_words_need_no_parser_in_a_language_that_has_none(tmp_path, dtgrams):
    chance = np.random.default_rng(0)
    words = {"Ann": "的了是我不在人有他这", "Bo": "他这有人在不我是了的"}
    files = {
        f"{a}_{n}.txt": "".join(chance.choice([*own], 900, p=np.arange(1, 11) / 55))
        for a, own in words.items()
        for n in "xyz"
    }
    for command in ("explore", "crossval"):
        assert dtgrams(command, write_files(tmp_path / "zh", files), "--out", tmp_path / command).status == 0
    assert pd.read_csv(tmp_path / "explore/groups.csv").support.min() > 0.9
    assert pd.read_csv(tmp_path / "crossval/scores.csv").accuracy.min() == 1
    assert "的" in (tmp_path / "explore/loadings.svg").read_text()


def test_too_many_texts_are_joined_long_ones_are_cut_and_equal_names_are_told_apart(monkeypatch):
    corpus = [replace(each, id="text") for each in texts("en", range(6), AUTHORS[:3])]
    assert api.explore(corpus).distances.index.nunique() == 18
    assert len(api.explore(corpus, sample=50, max_samples=2).distances) == 36
    monkeypatch.setattr(items, "READABLE", 9)
    assert api.explore(corpus).groups.texts.tolist() == [2, 2, 2]
    works = api.explore([replace(each, work=f"work {at % 3}") for at, each in enumerate(corpus)])
    assert "writer_00: work 2" in works.distances and "of one work were joined" in works.note.text


def test_another_column_can_group_the_texts_and_no_authors_are_needed(tutorial):
    corpus = api.read_table(tutorial / "known")
    by_column = api.explore(corpus.assign(half=np.where(corpus.author < "C", "early", "late")), by="half")
    assert by_column.groups.group.tolist() == ["early", "late"]
    bare = api.explore(corpus[["text"]])
    assert bare.tables.keys() == FIGURES - {"zeta", "rolling"} | {"frequencies"} and "<svg" in bare._repr_html_()


def test_a_second_run_leaves_no_figure_of_the_first_and_none_of_the_users_files(study, tmp_path):
    study.save(tmp_path)
    (tmp_path / "mine.csv").write_text("kept")
    api.explore(["one two three", "two three four", "three four five"]).save(tmp_path)
    assert not list(tmp_path.glob("zeta.*")) and (tmp_path / "mine.csv").read_text() == "kept"


@pytest.mark.parametrize("name", ["index.html", "zeta.csv"])
def test_a_file_that_it_did_not_write_is_never_replaced(study, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(api.DtgramsError, match="would be lost"):
        study.save(tmp_path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]


def test_another_commands_results_stay_and_every_unknown_corpus_is_drawn(tutorial, tmp_path, dtgrams):
    unknown = [f"--unknown={tutorial}/unknown/{name}.txt" for name in ("letter", "pamphlet")]
    assert dtgrams("explore", tutorial / "known", *unknown, "--out", tmp_path).status == 0
    assert "is not from `dtgrams crossval`" in dtgrams("crossval", tutorial / "known", "--out", tmp_path).err
    assert {"letter", "pamphlet"} < set(pd.read_csv(tmp_path / "pca.csv").text)
    assert "only once" in dtgrams("attribute", "--known", tutorial / "known", *unknown, "--out=x.csv").err


def test_tiny_texts_are_remarked_on_and_a_text_is_not_taken_for_a_name():
    assert "Half of the texts have 3 words" in api.explore(["a b c", "b c d", "c d e"]).remarks[0]
    with pytest.raises(api.DtgramsError, match="is no file, and none of the texts"):
        api.rolling(texts("en", range(2)), "a long essay " * 500)


def test_in_a_notebook_it_is_part_of_a_page_and_its_figures_can_be_changed(study, tmp_path):
    part = study._repr_html_()
    assert part.count("<svg") == 7 and "<html" not in part and ".csv" not in part
    study.figure("pca").savefig(tmp_path / "pca.pdf")
    assert (tmp_path / "pca.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--zeta", "nobody"], "no text has the author 'nobody'; there are writer_00 and writer_01"),
        (["--zeta", "writer_00", "writer_00"], "no author in common"),
        (["--zeta", "writer_00", "--segment=5000"], "two segments of 5,000 words"),
        (["--rolling=nothing"], "'nothing' is no file, and none of the texts"),
        (["--rolling=writer_00-en-0"], "rolling needs two windows of 500"),
        (["--feature=life"], "life has no grams"),
        (["--distance=far"], "unknown distance 'far'"),
        (["--words=1"], "2 or more"),
        (["--out=texts.jsonl"], "is a file"),
        (["--unknown=."], "is within the corpus"),
    ],
)
def test_a_wrong_call_is_explained_and_writes_nothing(tmp_path, monkeypatch, dtgrams, options, message):
    monkeypatch.chdir(tmp_path)
    result = dtgrams(
        "explore", write_table(tmp_path / "texts.jsonl", texts("en", range(2), AUTHORS[:2])), "--out=out", *options
    )
    assert (result.status > 0, message in result.err, (tmp_path / "out").exists()) == (True, True, False), result.err
