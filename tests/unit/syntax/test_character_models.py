"""The character language models of large networks give Stanza's states."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from stanza.models import charlm
from stanza.models.common.char_model import CharacterLanguageModel
from stanza.models.common.vocab import CharVocab

from dtgrams.syntax.tuned.characters import caching_states

# The last two letters are not in the models' alphabet.
WORDS = st.text("abcä.x字", min_size=1, max_size=6)
SENTENCES = st.lists(st.lists(WORDS, min_size=1, max_size=7), min_size=1, max_size=6)


def random_model(is_forward, layers):
    torch.manual_seed(0)
    arguments = charlm.parse_args(["--char_hidden_dim=16", "--char_emb_dim=8", f"--char_num_layers={layers}"])
    model = CharacterLanguageModel(arguments, {"char": CharVocab([list(" \nabcä.")])}, is_forward_lm=is_forward)
    # A trained model's first states are not zero.
    torch.nn.init.normal_(model.charlstm_h_init)
    torch.nn.init.normal_(model.charlstm_c_init)
    model.eval()
    return model


@pytest.mark.parametrize("layers", [1, 2])
@pytest.mark.parametrize("is_forward", [True, False])
@given(sentences=SENTENCES)
def test_the_tagger_and_the_parser_get_the_states_that_stanza_computes(is_forward, layers, sentences):
    model = random_model(is_forward, layers)
    for_tagger_and_parser = [sentences, [["\n", *words] for words in sentences]]
    with torch.inference_mode():
        expected = [model.build_char_representation(batch) for batch in for_tagger_and_parser]
        with caching_states([model]):
            states = [model.build_char_representation(batch) for batch in for_tagger_and_parser]
    torch.testing.assert_close(states, expected)
