import io
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from scipy.stats import zscore

import dtgrams as api
from dtgrams import Document
from dtgrams.errors import SettingsError
from dtgrams.exploration import items, trees
from support import AUTHORS, parsed, texts, write_files, write_table

FIGURES = {"dendrogram", "consensus", "pca", "loadings", "distances", "zeta", "rolling"}


@pytest.fixture(scope="module")
def study(tutorial):
    return api.explore(api.read_table(tutorial / "known"), unknown=tutorial / "unknown")


def texts_below_each_node(tree_table):
    below = {row.node: {row.text} if row.texts == 1 else set() for row in tree_table.itertuples()}
    # Children come after their parents, and the first row is the root.
    for row in reversed(list(tree_table.itertuples())[1:]):
        below[row.parent] |= below[row.node]
    return below


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_each_figure_lies_beside_the_numbers_that_python_gives(tutorial, study, tmp_path, dtgrams):
    result = dtgrams("explore", tutorial / "known", "--unknown", tutorial / "unknown", "--out", tmp_path / "command")
    assert result.status == 0
    study.save(tmp_path / "python")
    files = files_in(tmp_path / "command")
    assert files == files_in(tmp_path / "python")
    assert {name.removesuffix(".svg") for name in files if name.endswith(".svg")} == FIGURES
    for name in FIGURES:
        assert f'href="{name}.csv"' in files["index.html"].decode()
        assert len(pd.read_csv(io.BytesIO(files[f"{name}.csv"]))) == len(study.tables[name]) > 5


def test_the_dendrogram_joins_texts_at_scipys_heights(study):
    names = list(study.distances.index)
    expected = squareform(hierarchy.cophenet(hierarchy.linkage(squareform(study.distances, checks=False), "ward")))
    below = texts_below_each_node(study.dendrogram)
    heights = study.dendrogram.set_index("node").height
    for first, second in combinations(range(len(names)), 2):
        common_nodes = [node for node, leaves in below.items() if {names[first], names[second]} <= leaves]
        assert heights[common_nodes].min() == pytest.approx(expected[first, second])


def test_the_components_are_those_of_the_z_scores_and_the_loadings_are_correlations(study):
    z_scores = zscore(study.frequencies.to_numpy(), ddof=1)
    left_vectors, singular_values, _ = np.linalg.svd(z_scores, full_matrices=False)
    expected_scores = left_vectors[:, :2] * singular_values[:2]
    np.testing.assert_allclose(np.abs(study.pca[["pc1", "pc2"]]), np.abs(expected_scores), atol=1e-8)
    assert study.pca.variance2[0] == pytest.approx(singular_values[1] ** 2 / np.sum(singular_values**2))
    assert study.loadings.pc2[3] == pytest.approx(np.corrcoef(z_scores[:, 3], study.pca.pc2)[0, 1])
    for loadings in (study.loadings.pc1, study.loadings.pc2):
        assert loadings[loadings.abs().idxmax()] > 0


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_identical_texts_have_components_of_zero():
    pca = api.explore(["one two three"] * 3, language="en").pca
    assert (pca[["pc1", "pc2", "variance1", "variance2"]] == 0).all(axis=None)


def test_the_consensus_groups_each_writers_works_and_the_page_says_where_it_cannot(tutorial):
    corpus = api.read_table(tutorial / "known")
    study = api.explore(corpus)
    branches = texts_below_each_node(study.consensus).values()
    for writer in "ABCDE":
        assert {f"{writer}_First", f"{writer}_Second", f"{writer}_Third"} in branches
    assert study.groups.support.min() > 0.5
    assert "<b>No" not in study._repr_html_()

    corpus.loc[corpus.id == "A_First.txt", "author"] = "B"
    mislabelled = api.explore(corpus)
    group_b = mislabelled.groups.set_index("group").loc["B"]
    assert group_b.support <= 0.5
    assert group_b.strays == 1
    assert "1 of these texts is nearer to another author" in mislabelled._repr_html_()


def test_the_consensus_keeps_only_what_more_than_half_of_the_trees_have():
    root = frozenset("abcd")
    ab = frozenset("ab")
    cd = frozenset("cd")
    bc = frozenset("bc")
    assert trees.consensus([[ab, cd, root], [ab, cd, root], [ab, root], [bc, root]]) == {ab: 0.75, root: 1}


def test_the_consensus_takes_ten_sizes_of_vocabulary_and_resamples_each_unless_told_not_to():
    assert trees.vocabulary_sizes(300) == list(range(100, 1_001, 100))
    assert len({tuple(ranks) for ranks in trees.draw_vocabularies([50], resamples=4, seed=0)}) == 4
    assert [ranks.tolist() for ranks in trees.draw_vocabularies([2, 3], resamples=0, seed=0)] == [[0, 1], [0, 1, 2]]


def test_zeta_is_the_difference_in_the_share_of_segments():
    def text(author, *segments):
        """Return a text of these segments, each padded to 20 words."""
        words = []
        for segment in segments:
            words += segment.split() + ["so"] * (20 - len(segment.split()))
        return Document(" ".join(words), "en", author)

    corpus = [
        text("ann", "upon upon", "upon", "upon while", ""),
        text("bob", "whilst while", "while"),
        text("cy", "upon", "upon"),
    ]
    markers = api.zeta(corpus, "ann", "bob", segment=20)
    assert markers[["gram", "zeta"]].to_numpy().tolist() == [["upon", 0.75], ["whilst", -0.5], ["while", -0.75]]
    assert api.zeta(corpus, "Bob", segment=20).share_second.tolist() == pytest.approx([1 / 6, 0, 5 / 6])
    assert api.zeta(corpus, "ann,cy", segment=20).zeta[0] == pytest.approx(5 / 6)


def test_rolling_finds_where_the_author_changes_and_never_learns_from_the_text_itself(tutorial, study):
    middle_word = (study.rolling.first_word + study.rolling.last_word) / 2
    closest = study.rolling.groupby(middle_word).closest.first()
    assert set(closest.loc[:3_700]) == {"A"}
    assert set(closest.loc[4_400:]) == {"D"}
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
    corpus = [text for text in parsed("en") + parsed("de") if text.id.endswith("0")]
    text_by_id = {text.id: text for text in corpus}

    def nearest_neighbours(study):
        return [(text_by_id[name], text_by_id[row.drop(name).idxmin()]) for name, row in study.distances.iterrows()]

    by_syntax = api.explore(corpus)
    assert np.mean([text.author == neighbour.author for text, neighbour in nearest_neighbours(by_syntax)]) > 0.7
    assert not by_syntax.remarks
    by_words = api.explore(corpus, feature="words")
    assert all(text.language == neighbour.language for text, neighbour in nearest_neighbours(by_words))
    assert "the language decides" in by_words.remarks[0]


def test_a_few_texts_in_another_language_are_named_and_change_no_default():
    study = api.explore(texts("en", range(6)) + texts("de", [0], AUTHORS[:3]))
    assert "the" in study.frequencies
    assert "writer_00-de-0 (de)" in study.remarks[0]


def test_words_need_no_parser_in_a_language_that_has_none(tmp_path, dtgrams):
    generator = np.random.default_rng(0)
    characters_from_rarest = {"Ann": "的了是我不在人有他这", "Bo": "他这有人在不我是了的"}
    probabilities = np.arange(1, 11) / 55
    files = {}
    for author, characters in characters_from_rarest.items():
        for title in "xyz":
            files[f"{author}_{title}.txt"] = "".join(generator.choice(list(characters), 900, p=probabilities))
    corpus = write_files(tmp_path / "zh", files)
    for command in ("explore", "crossval"):
        assert dtgrams(command, corpus, "--out", tmp_path / command).status == 0
    assert pd.read_csv(tmp_path / "explore/groups.csv").support.min() > 0.9
    assert pd.read_csv(tmp_path / "crossval/scores.csv").accuracy.min() == 1
    assert "的" in (tmp_path / "explore/loadings.svg").read_text()


def test_too_many_texts_are_joined_long_ones_are_cut_and_equal_names_are_told_apart(monkeypatch):
    corpus = [replace(text, id="text") for text in texts("en", range(6), AUTHORS[:3])]
    assert api.explore(corpus).distances.index.nunique() == 18
    assert len(api.explore(corpus, sample=50, max_samples=2).distances) == 36
    monkeypatch.setattr(items, "MAX_READABLE_ITEMS", 9)
    assert api.explore(corpus).groups.texts.tolist() == [2, 2, 2]
    with_works = api.explore([replace(text, work=f"work {index % 3}") for index, text in enumerate(corpus)])
    assert "writer_00: work 2" in with_works.distances
    assert "of one work were joined" in with_works.note.text


def test_another_column_can_group_the_texts_and_no_authors_are_needed(tutorial):
    corpus = api.read_table(tutorial / "known")
    by_column = api.explore(corpus.assign(half=np.where(corpus.author < "C", "early", "late")), by="half")
    assert by_column.groups.group.tolist() == ["early", "late"]
    without_authors = api.explore(corpus[["text"]])
    assert without_authors.tables.keys() == {"frequencies", "dendrogram", "consensus", "distances", "pca", "loadings"}
    assert "<svg" in without_authors._repr_html_()


def test_a_second_run_deletes_the_first_runs_figures_and_keeps_the_users_files(study, tmp_path):
    study.save(tmp_path)
    (tmp_path / "mine.csv").write_text("kept")
    api.explore(["one two three", "two three four", "three four five"]).save(tmp_path)
    assert not list(tmp_path.glob("zeta.*"))
    assert (tmp_path / "mine.csv").read_text() == "kept"


@pytest.mark.parametrize("name", ["index.html", "zeta.csv"])
def test_a_file_that_it_did_not_write_is_never_replaced(study, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(api.DtgramsError, match="would be lost"):
        study.save(tmp_path)
    assert files_in(tmp_path) == {name: b"mine"}


def test_another_commands_results_stay_and_every_unknown_corpus_is_drawn(tutorial, tmp_path, dtgrams):
    unknown = [f"--unknown={tutorial}/unknown/{name}.txt" for name in ("letter", "pamphlet")]
    assert dtgrams("explore", tutorial / "known", *unknown, "--out", tmp_path).status == 0
    assert "is not from `dtgrams crossval`" in dtgrams("crossval", tutorial / "known", "--out", tmp_path).err
    assert {"letter", "pamphlet"} < set(pd.read_csv(tmp_path / "pca.csv").text)
    assert "only once" in dtgrams("attribute", "--known", tutorial / "known", *unknown, "--out=x.csv").err


def test_tiny_texts_are_remarked_on_and_a_text_is_not_taken_for_a_name():
    assert "Half of the texts have 3 words" in api.explore(["a b c", "b c d", "c d e"]).remarks[0]
    with pytest.raises(api.DtgramsError, match="is neither a file nor the name of a text"):
        api.rolling(texts("en", range(2)), "a long essay " * 500)


def test_in_a_notebook_it_is_part_of_a_page_and_its_figures_can_be_changed(study, tmp_path):
    fragment = study._repr_html_()
    assert fragment.count("<svg") == len(FIGURES)
    assert "<html" not in fragment
    assert ".csv" not in fragment
    study.figure("pca").savefig(tmp_path / "pca.pdf")
    assert (tmp_path / "pca.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_samples": 5}, "--max-samples is for"),
        ({"seed": 1, "resamples": 0}, "--seed is for"),
        ({"segment": 20}, "--segment is for Zeta"),
        ({"window": 20}, "--window is for rolling"),
    ],
)
def test_an_option_that_would_have_no_effect_is_refused(options, message):
    short_texts_by_one_author = texts("en", range(3), AUTHORS[:1])
    with pytest.raises(SettingsError, match=message):
        api.explore(short_texts_by_one_author, **options)


def test_a_window_that_is_too_long_for_the_default_text_is_refused(tutorial):
    with pytest.raises(api.DtgramsError, match="two windows of 5,000"):
        api.explore(tutorial / "known", window=5_000)


def test_options_on_parsing_are_accepted_where_nothing_is_parsed(tmp_path):
    study = api.explore(texts("en", range(3), AUTHORS[:1]), models="compact", cache=str(tmp_path), language="en")
    assert len(study.distances) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--zeta", "nobody"], "no text has the author 'nobody'; there are writer_00 and writer_01"),
        (["--zeta", "writer_00", "writer_00"], "no author in common"),
        (["--zeta", "writer_00", "--segment=5000"], "two segments of 5,000 words"),
        (["--segment=5000"], "two segments of 5,000 words"),
        (["--rolling=nothing"], "'nothing' is neither a file nor the name of a text"),
        (["--rolling=writer_00-en-0"], "rolling needs two windows of 500"),
        (["--feature=life"], "life has no grams"),
        (["--distance=far"], "unknown distance 'far'"),
        (["--linkage=single"], "unknown linkage 'single'"),
        (["--words=1"], "2 or more"),
        (["--out=texts.jsonl"], "is a file"),
        (["--unknown=."], "is within the corpus"),
    ],
)
def test_a_wrong_call_is_explained_and_writes_nothing(tmp_path, monkeypatch, dtgrams, options, message):
    monkeypatch.chdir(tmp_path)
    corpus = write_table(tmp_path / "texts.jsonl", texts("en", range(2), AUTHORS[:2]))
    result = dtgrams("explore", corpus, "--out=out", *options)
    assert result.status > 0
    assert message in result.err
    assert not (tmp_path / "out").exists()


def test_unknown_texts_may_be_at_an_address(tutorial, tmp_path, dtgrams):
    address = f"file://{tutorial}/unknown/letter.txt"
    assert dtgrams("explore", tutorial / "known", "--unknown", address, "--out", tmp_path).status == 0
    assert "letter" in set(pd.read_csv(tmp_path / "pca.csv").text)


def test_a_refusal_for_want_of_a_parser_names_what_needs_none(tutorial):
    with pytest.raises(api.DtgramsError, match=r"no parser for the language 'fi'.* need no parser: the methods blend"):
        api.explore(tutorial / "known", feature="upos-2", language="fi", models="compact")
