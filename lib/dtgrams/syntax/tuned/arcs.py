"""Predict each word's head and dependency relation. This replaces Stanza's `depparse` processor.

Stanza's biaffine parser encodes a sentence with an LSTM, scores an arc between every pair of words, and decodes the
best tree. It also scores every relation for every pair of words, but uses only the scores of the arcs in that tree.
Here the tree is decoded first, and relations are scored for its arcs alone, by the same formula and weights.

In the shapes below, "nodes" are the artificial root at position 0, then a sentence's words, then padding.
"""

from types import FunctionType
from typing import Any

import numpy as np
import torch
from stanza.models.common.vocab import ROOT_ID, VOCAB_PREFIX_SIZE
from stanza.models.depparse import head_constraints
from stanza.models.depparse.model import GraphParser
from torch.nn import functional

from dtgrams.syntax.tuned.batches import Hardware, batches_by_length, pad_ids
from dtgrams.syntax.tuned.decoding import best_tree
from dtgrams.syntax.tuned.inputs import encoding_each_spelling_once, word_inputs
from dtgrams.syntax.tuned.kernels import fast_linear
from dtgrams.syntax.tuned.sentences import Sentence, to_stanza_document

# Stanza repairs any tree in which a word has several subjects or several objects. We skip the repair if a word has more
# than this many, since it would take cubic time, and such input is not prose.
_MAX_RIVAL_DEPENDENTS = 8
# On a CPU, relations are scored for this many words at a time, so that the intermediate tensor stays in the cache.
_WORDS_PER_CPU_CHUNK = 256

# Stanza's repair decodes the tree again with changed scores. `_repair_tree` is a copy of Stanza's function with other
# globals, so that it calls our decoder and Stanza's module stays untouched.
_stanzas_repair = head_constraints.resolve_head_constraint_violations
_repair_tree = FunctionType(
    _stanzas_repair.__code__,
    {**_stanzas_repair.__globals__, "chuliu_edmonds_one_root": best_tree},
    argdefs=_stanzas_repair.__defaults__,
)


def attach_heads(processor: Any, sentences: list[Sentence], hardware: Hardware) -> None:
    """Fill in the `heads` and `deprels` of tagged and lemmatised sentences, with the `depparse` processor's network."""
    network = processor.trainer.model.eval()
    if type(network) is not GraphParser or network.args.get("use_arc_embedding") or network.args.get("reversed"):
        # Other architectures compute their scores differently.
        _attach_with_stanza(processor, sentences)
        return
    for indices in batches_by_length(sentences, hardware.max_words, hardware.max_word_pairs):
        _attach_batch(processor, [sentences[index] for index in indices], hardware.device)


def _attach_with_stanza(processor: Any, sentences: list[Sentence]) -> None:
    document = processor.process(to_stanza_document(sentences))
    for sentence, parsed in zip(sentences, document.sentences, strict=True):
        sentence.heads = [word.head for word in parsed.words]
        sentence.deprels = [word.deprel for word in parsed.words]


def _attach_batch(processor: Any, batch: list[Sentence], device: str) -> None:
    network = processor.trainer.model
    relation_vocab = processor.vocab["deprel"]
    may_repair = processor.config.get("resolve_head_constraints", True)

    # Within the block, the network's character model reads each distinct word once, rather than at each occurrence.
    with encoding_each_spelling_once(network):
        states = network.embed(**_network_inputs(processor, batch, device))  # [sentences, nodes, hidden]
    padded_scores = _arc_scores(network, states).cpu().numpy()
    arc_scores = [padded_scores[row, : len(sentence) + 1, : len(sentence) + 1] for row, sentence in enumerate(batch)]
    trees = [best_tree(scores) for scores in arc_scores]
    relation_ids = _best_relations(network.deprel, states, pad_ids([heads.tolist() for heads in trees], device))

    for row, (sentence, heads) in enumerate(zip(batch, trees, strict=True)):
        node_count = len(heads)
        relations = relation_vocab.unmap(relation_ids[row][1:node_count])
        if may_repair and _needs_repair(heads, relations):
            # The repair may choose any other arc, so it needs the relations' scores for all pairs of words.
            relation_scores = _all_relation_scores(network.deprel, states[row : row + 1, :node_count])
            heads, classes = _repair_tree(arc_scores[row], relation_scores, heads, relation_vocab)
            relations = relation_vocab.unmap([relation_class + VOCAB_PREFIX_SIZE for relation_class in classes])
        sentence.heads = heads[1:].tolist()
        sentence.deprels = relations


def _network_inputs(processor: Any, batch: list[Sentence], device: str) -> dict[str, Any]:
    """Return the keyword arguments for the network's `embed`. `head` and `deprel` are needed only in training."""
    vocab = processor.vocab
    return {
        **word_inputs(processor, batch, device, with_root=True),
        "upos": _column_ids(vocab["upos"], [sentence.upos for sentence in batch], device),
        "xpos": _column_ids(vocab["xpos"], [sentence.xpos for sentence in batch], device),
        "ufeats": _column_ids(vocab["feats"], [sentence.feats for sentence in batch], device),
        "lemma": _column_ids(vocab["lemma"], [sentence.lemmas for sentence in batch], device),
        "head": None,
        "deprel": None,
    }


def _column_ids(vocab: Any, values_by_sentence: list[list[str]], device: str) -> torch.Tensor:
    """Return the ids of tags or lemmas, as [sentences, nodes], or [sentences, nodes, parts] for composite tags."""
    distinct_values = {value for values in values_by_sentence for value in values}
    id_of_value = {value: vocab.unit2id(value) for value in distinct_values}
    # A composite tag, such as a set of features, has a list of ids. Then the root needs a list of the same length.
    any_id = next(iter(id_of_value.values()))
    root_id = np.full_like(any_id, ROOT_ID).tolist()
    rows = []
    for values in values_by_sentence:
        rows.append([root_id] + [id_of_value[value] for value in values])
    return pad_ids(rows, device)


def _arc_scores(network: Any, states: torch.Tensor) -> torch.Tensor:
    """Return the log-probability of each head for each dependent, of shape [sentences, dependent, head].

    This follows Stanza's `GraphParser.forward_scores`: a biaffine score, plus optional terms for whether the head lies
    on the expected side of the dependent, and at the expected distance.
    """
    scores = network.unlabeled(states, states).squeeze(3)
    positions = torch.arange(states.size(1), device=states.device)
    head_offsets = (positions[None, :] - positions[:, None]).float()  # [dependent, head]
    if network.args["linearization"]:
        head_follows_logits = network.linearization(states, states).squeeze(3)
        scores += functional.logsigmoid(head_follows_logits * head_offsets.sign())
    if network.args["distance"]:
        expected_distances = 1 + functional.softplus(network.distance(states, states).squeeze(3))
        scores -= torch.log((head_offsets.abs() - expected_distances) ** 2 / 2 + 1)
    # No word is its own head.
    scores.masked_fill_(head_offsets == 0, -torch.inf)
    return functional.log_softmax(scores, dim=2)


def _best_relations(scorer: Any, states: torch.Tensor, heads: torch.Tensor) -> list[list[int]]:
    """Return the vocabulary id of the best relation between each node and its head, as [sentences][nodes].

    This is the formula of `scorer`, a `DeepBiaffineScorer` of Stanza's, for one head per node in place of all heads.
    `states` has the shape [sentences, nodes, hidden], and `heads` has the shape [sentences, nodes].
    """
    head_states = states.gather(1, heads[..., None].expand_as(states))  # [sentences, nodes, hidden]
    dependent_vectors = _append_one(scorer.hidden_func(scorer.W1(states))).flatten(0, 1)  # [all nodes, features]
    head_vectors = _append_one(scorer.hidden_func(scorer.W2(head_states))).flatten(0, 1)  # [all nodes, features]

    bilinear = scorer.scorer.W_bilin
    _, feature_count, relation_count = bilinear.weight.shape
    weight = bilinear.weight.flatten(1).T.contiguous()  # [features * relations, features]

    chunk_size = _WORDS_PER_CPU_CHUNK if states.is_cpu else len(head_vectors)
    best_classes = []
    for dependent_chunk, head_chunk in zip(
        dependent_vectors.split(chunk_size), head_vectors.split(chunk_size), strict=True
    ):
        # Each relation's score is `dependent @ weight @ head + bias`, multiplied from the left.
        left_products = fast_linear(dependent_chunk, weight).view(len(dependent_chunk), feature_count, relation_count)
        scores = torch.bmm(head_chunk[:, None], left_products).squeeze(1) + bilinear.bias  # [chunk, relations]
        best_classes.append(scores.argmax(dim=1))
    # The vocabulary starts with special symbols, for which the network has no classes.
    return (torch.cat(best_classes).view_as(heads) + VOCAB_PREFIX_SIZE).tolist()


def _append_one(vectors: torch.Tensor) -> torch.Tensor:
    """Append a constant 1 to each vector, which makes a bilinear form of two such vectors biaffine."""
    return functional.pad(vectors, (0, 1), value=1)


def _needs_repair(heads: np.ndarray, relations: list[str]) -> bool:
    """Return whether some word has several subjects or several objects, and no word has too many to repair."""
    violations = head_constraints.find_head_constraint_violations(heads.tolist(), relations)
    return bool(violations) and all(len(dependents) <= _MAX_RIVAL_DEPENDENTS for _, _, dependents in violations)


def _all_relation_scores(scorer: Any, states: torch.Tensor) -> np.ndarray:
    """Return log-probabilities of shape [dependent, head, relations], from one sentence's [1, nodes, hidden] states."""
    return functional.log_softmax(scorer(states, states)[0], dim=2).cpu().numpy()
