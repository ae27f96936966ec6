"""Heads and relations. Stanza scores every relation for every pair of words; here only chosen arcs are labelled."""

from types import FunctionType
from typing import Any

import numpy as np
import torch
from stanza.models.common.vocab import ROOT_ID, VOCAB_PREFIX_SIZE
from stanza.models.depparse import head_constraints
from stanza.models.depparse.model import GraphParser
from torch.nn import functional

from dtgrams.syntax.tuned.batches import (
    Hardware,
    as_the_networks_read,
    longest_first,
    padded,
    spelling_once,
    word_inputs,
)
from dtgrams.syntax.tuned.decoding import best_tree
from dtgrams.syntax.tuned.kernels import linear
from dtgrams.syntax.tuned.tags import Sentence, to_stanza

# Repairing a word with this many subjects or objects takes cubic time, and such input is not prose.
MOST_RIVALS = 8
_WORDS_IN_CACHE = 256

# Stanza's own rule against two subjects or objects of one word, as a private copy that calls our decoder.
_original = head_constraints.resolve_head_constraint_violations
_repair = FunctionType(
    _original.__code__, {**_original.__globals__, "chuliu_edmonds_one_root": best_tree}, argdefs=_original.__defaults__
)


def attach(processor: Any, sentences: list[Sentence], hardware: Hardware) -> None:
    model = processor.trainer.model.eval()
    if type(model) is not GraphParser or model.args.get("use_arc_embedding") or model.args.get("reversed"):
        _attach_with_stanza(processor, sentences)
        return
    repairs = processor.config.get("resolve_head_constraints", True)
    for places in longest_first(sentences, hardware.words, hardware.word_pairs):
        batch = [sentences[place] for place in places]
        with spelling_once(model):
            states = model.embed(**_inputs(processor, batch, hardware.device))
        scores = _arc_scores(model, states).cpu().numpy()
        matrices = [scores[row, : len(each) + 1, : len(each) + 1] for row, each in enumerate(batch)]
        trees = [best_tree(matrix) for matrix in matrices]
        labels = _labels(model.deprel, states, padded([tree.tolist() for tree in trees], hardware.device))
        relations = processor.vocab["deprel"]
        for row, (sentence, tree) in enumerate(zip(batch, trees, strict=True)):
            deprels = relations.unmap(labels[row][1 : len(tree)])
            clashes = head_constraints.find_head_constraint_violations(tree.tolist(), deprels) if repairs else []
            if clashes and max(len(rivals) for _, _, rivals in clashes) <= MOST_RIVALS:
                own = states[row : row + 1, : len(tree)]
                all_labels = functional.log_softmax(model.deprel(own, own)[0], dim=2).cpu().numpy()
                tree, ids = _repair(matrices[row], all_labels, tree, relations)
                deprels = relations.unmap([label + VOCAB_PREFIX_SIZE for label in ids])
            sentence.heads, sentence.deprels = tree[1:].tolist(), deprels


def _attach_with_stanza(processor: Any, sentences: list[Sentence]) -> None:
    for sentence, done in zip(sentences, processor.process(to_stanza(sentences)).sentences, strict=True):
        sentence.heads = [word.head for word in done.words]
        sentence.deprels = [word.deprel for word in done.words]


def _inputs(processor: Any, batch: list[Sentence], device: str) -> dict[str, Any]:
    def ids(name: str, column: str) -> torch.Tensor:
        vocab = processor.vocab[name]
        known = {value: vocab.unit2id(value) for value in {value for each in batch for value in getattr(each, column)}}
        # A tag of several parts has a list of ids.
        root = np.full_like(next(iter(known.values())), ROOT_ID).tolist()
        return padded([[root, *map(known.get, getattr(each, column))] for each in batch], device)

    return {
        **word_inputs(processor, [as_the_networks_read(each.forms) for each in batch], [ROOT_ID], device),
        "upos": ids("upos", "upos"),
        "xpos": ids("xpos", "xpos"),
        "ufeats": ids("feats", "feats"),
        "lemma": ids("lemma", "lemmas"),
        "head": None,
        "deprel": None,
    }


def _arc_scores(model: Any, states: torch.Tensor) -> torch.Tensor:
    """Log-probabilities of [sentence, dependent, head], with the model's terms for direction and distance."""
    scores = model.unlabeled(states, states).squeeze(3)
    places = torch.arange(states.size(1), device=states.device)
    offsets = (places[None, :] - places[:, None]).float()
    if model.args["linearization"]:
        scores += functional.logsigmoid(model.linearization(states, states).squeeze(3) * offsets.sign())
    if model.args["distance"]:
        expected = 1 + functional.softplus(model.distance(states, states).squeeze(3))
        scores -= torch.log((offsets.abs() - expected) ** 2 / 2 + 1)
    return functional.log_softmax(scores.masked_fill_(offsets == 0, -torch.inf), dim=2)


def _labels(scorer: Any, states: torch.Tensor, heads: torch.Tensor) -> list[list[int]]:
    """The best relation between each word and its head."""
    head_states = states.gather(1, heads[..., None].expand_as(states))
    dependent = functional.pad(scorer.hidden_func(scorer.W1(states)), (0, 1), value=1).flatten(0, 1)
    head = functional.pad(scorer.hidden_func(scorer.W2(head_states)), (0, 1), value=1).flatten(0, 1)
    bilinear = scorer.scorer.W_bilin
    weight = bilinear.weight.flatten(1).T.contiguous()

    def best(dependents: torch.Tensor, their_heads: torch.Tensor) -> torch.Tensor:
        half = linear(dependents, weight).view(len(dependents), *bilinear.weight.shape[1:])
        return (torch.bmm(their_heads[:, None], half).squeeze(1) + bilinear.bias).argmax(dim=1)

    size = _WORDS_IN_CACHE if states.is_cpu else len(head)
    labels = torch.cat(list(map(best, dependent.split(size), head.split(size))))
    return (labels.view_as(heads) + VOCAB_PREFIX_SIZE).tolist()
