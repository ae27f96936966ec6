import json
from dataclasses import replace

import numpy as np
import pytest

from dtgrams import AdaptedClassifier, read_reference
from dtgrams.errors import InputError
from dtgrams.features.vectors.ids import hash_label
from dtgrams.methods.background.adapted_space import build_adapted_space
from dtgrams.methods.background.learning import common_grams, learn_variation
from dtgrams.methods.background.reference import BackgroundStatistics, shipped_statistics
from dtgrams.methods.background.selection import group_by_language, statistics_for
from dtgrams.methods.background.statistics import statistics_of
from dtgrams.syntax.parsing import parse_documents
from support import AUTHORS, parsed, texts

COMMA = np.array([hash_label(",")])


def parsers():
    return {language: parsed(language)[0].parser for language in ("de", "en")}


def others(language):
    return parse_documents(texts(language, range(5), ["writer_07"]), "compact")


def reference_of(texts):
    languages = {language: statistics_of(own) for language, own in group_by_language(texts).items()}
    return BackgroundStatistics(languages, learn_variation([(texts, 1)], common_grams(list(languages.values()))))


def mean_of_commas(statistics):
    return statistics.blocks["punctuation"].values_of("means", COMMA)[0]


def with_habits(texts, habit):
    """Append marks to the texts. The block `punctuation` counts the text as it was typed, so the trees can stay."""
    return [replace(text, text=text.text + habit(index, text)) for index, text in enumerate(texts)]


@pytest.mark.parametrize(("authors", "share"), [(4, 0.5), (6, 0.6)])
def test_a_background_moves_the_shipped_statistics_as_far_as_its_authors_warrant(authors, share):
    background = [text for text in parsed("en") + parsed("de") if text.author in AUTHORS[:authors]]
    own = mean_of_commas(statistics_of(group_by_language(background)["de"]))
    shipped = mean_of_commas(shipped_statistics().languages["de"])
    assert abs(own - shipped) > 0.01
    for given in (background, reference_of(background)):
        assert mean_of_commas(statistics_for(given, parsers())["de"]) == pytest.approx(
            share * own + (1 - share) * shipped
        )


def test_the_statistics_of_another_parser_are_not_mixed_with_the_shipped_ones():
    background = [replace(text, parser="another") for text in parsed("en") + parsed("de")]
    statistics = statistics_for(background, dict.fromkeys(("de", "en"), "another"))
    assert mean_of_commas(statistics["de"]) == mean_of_commas(statistics_of(parsed("de")))


def test_a_habit_of_an_author_gets_weight_and_a_whim_of_a_text_gets_little():
    def habit(index, text):
        return " !" * (2 + 6 * (AUTHORS.index(text.author) % 2)) + " ;" * (1 + 2 * (index % 5))

    variation = reference_of(with_habits(parsed("en") + parsed("de"), habit)).variation
    [of_author], _ = variation.columns_for({"punctuation": np.array([hash_label("!")])})
    [of_text], _ = variation.columns_for({"punctuation": np.array([hash_label(";")])})
    assert of_author == 4 and of_text < 1.5


def test_few_texts_give_few_directions_and_single_texts_give_none():
    texts = parsed("en") + parsed("de")
    assert reference_of(texts).variation.rank == 3
    assert reference_of([replace(text, author=text.id) for text in texts]).variation is None


def test_the_shipped_covariance_damps_the_differences_within_an_author_without_any_background():
    space = build_adapted_space([], parsers()).space
    assert len(space.directions) >= 100
    assert space.directions @ space.directions.T == pytest.approx(np.eye(len(space.directions)), abs=1e-6)
    assert 0 < space.damping.min() < space.damping.max() < 1
    assert space.weights.min() == 1 < space.weights.max()


def test_an_exported_variation_changes_the_scores_and_a_file_without_one_is_still_read(tmp_path):
    known = parsed("en")[:10]

    def scores_with(content):
        (tmp_path / "reference.json").write_text(json.dumps(content))
        classifier = AdaptedClassifier(read_reference(tmp_path / "reference.json"))
        return classifier.fit(known, [text.author for text in known]).scores(parsed("de")[:10])

    content = json.loads(reference_of(parsed("en")[10:] + parsed("de")[10:]).to_json())
    complete = scores_with(content)
    without_variation = scores_with({key: value for key, value in content.items() if key != "variation"})
    assert complete != pytest.approx(without_variation)
    for language in content["languages"].values():
        del language["authors"]
    as_first_released = scores_with({key: value for key, value in content.items() if key != "variation"})
    for scores in (complete, as_first_released):
        assert scores.argmax(axis=1).tolist() == [0] * 5 + [1] * 5

    for damage in ({"rank": content["variation"]["rank"] + 1}, {"rank": 10**9, "blocks": {}}, {"texts": -400}):
        with pytest.raises(InputError, match="not a whole file"):
            scores_with(content | {"variation": content["variation"] | damage})


def test_a_small_background_that_is_unlike_the_shipped_texts_does_no_harm():
    """The synthetic writers differ from real ones in nearly every gram, so the mixed means leave a large offset."""
    known, unknown = parsed("en")[:15], parsed("de")[:15]
    authors = [text.author for text in known]
    for background in (None, parsed("en")[15:] + parsed("de")[15:] + others("en") + others("de")):
        classifier = AdaptedClassifier(background).fit(known, authors)
        assert classifier.source(unknown[0]) == ("background" if background else "shipped")
        assert classifier.score(unknown, authors) >= 0.9
