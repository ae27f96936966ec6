"""The official models' path, on random weights of the real architecture and sizes, served from loopback."""

from benchmarks.random_models import publish, write_site
from dtgrams.syntax.agreement import agreement
from dtgrams.syntax.models import Models
from dtgrams.syntax.stanza_parser import StanzaParser, parse_plainly
from dtgrams.syntax.tuned import characters
from dtgrams.syntax.tuned.characters import word_states
from sites import model_site
from support import parsed
from treebanks import treebank


def test_official_models_are_downloaded_and_parse_as_in_stanza_with_one_pass_in_each_direction(tmp_path, monkeypatch):
    sample = [text.text for text in parsed("de")[:3]] + ["Er wohnt im Haus!?! Ein Zebra auch."]
    with model_site(tmp_path, monkeypatch) as site:
        write_site(site.folder, "de", treebank(parsed("de")[3:6]))
        publish(*site)
        fast, official = (Models.named(name).ensure_available(["de"]) for name in ("default_fast", "official"))
    assert fast.has("de") and fast.usual_speed("de") > official.usual_speed("de")
    for models in (fast, official):
        parser = StanzaParser(models, "de")
        ours, theirs = list(parser.parse(sample)), parse_plainly(parser.pipeline, sample)
        # Random weights leave near ties, which the order of additions may tip.
        assert agreement(ours, theirs) > 0.99
        assert [parse.feats for parse in ours] == [parse.feats for parse in theirs]

    assert parser.pipeline.processors["pos"].trainer.model.charmodel_backward.hidden_dim() == 1024
    passes = []

    def counting_passes(model, sentences):
        passes.append("forward" if model.is_forward_lm else "backward")
        return word_states(model, sentences)

    monkeypatch.setattr(characters, "word_states", counting_passes)
    list(parser.parse(sample[:1]))
    assert sorted(passes) == ["backward", "forward"]
