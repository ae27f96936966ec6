"""The tuned parser: Stanza's networks, run without Stanza's pipeline around them, for speed.

Stanza's pipeline builds Python objects for every word, computes scores that it then discards, and decodes trees
slowly. The modules here call the same networks with the same weights, and avoid that work. A processor is one step
of Stanza's pipeline, and `mwt` is the one that splits a multiword token, such as German `im`, into `in dem`.

| module       | replaces                                                                    |
|--------------|-----------------------------------------------------------------------------|
| `parser`     | `Pipeline.bulk_process`, which runs the steps below in order                |
| `tokens`     | the `tokenize` processor, and repeated work in `mwt`                        |
| `tags`       | the `pos` processor                                                         |
| `lemmas`     | the `lemma` processor                                                       |
| `arcs`       | the `depparse` processor                                                    |
| `decoding`   | the search for the best tree within `depparse`                              |
| `inputs`     | the data loaders of `pos` and `depparse`                                    |
| `characters` | the character language models of large networks                             |
| `kernels`    | PyTorch's implementations of LSTMs and linear layers on the CPU             |

Each module says why its result equals Stanza's. "Equal" is up to floating-point rounding, which can tip a near tie.
Stanza's code is never patched: a few methods of the loaded networks are replaced within `with` blocks, and then put
back. `syntax.self_check` compares the two parsers on models that our tests do not cover.
"""
