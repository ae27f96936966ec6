"""Read dependency trees from the columns of a user's DataFrame, and check them.

The trees may be arrays such as `upos` and `heads`, in a struct or as columns, or they may be Spark NLP's annotations.
On the driver, either form is gathered into one struct. On a worker, `parse_from_struct` turns that into a `Parse`.
A feature is the kind of pattern to be counted in the trees, and decides which arrays are needed.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate, groupby, pairwise

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from dtgrams.corpus.files.conllu import MAX_SENTENCE_WORDS
from dtgrams.errors import InputError
from dtgrams.features.names import Feature
from dtgrams.lake.arrow import RowDict
from dtgrams.lake.delta.sql import quote_identifier
from dtgrams.trees import Parse, force_single_root, is_tree

# Every feature of trees needs these arrays. The lexical ones are needed only for word n-grams, and for paths through a
# graph that merges a text's trees.
STRUCTURE_FIELDS = ("upos", "heads", "deprels", "sentence_lengths")
_LEXICAL_FIELDS = ("words", "lemmas", "feats")


def struct_from_arrays(available: Sequence[str], get_array: Callable[[str], Column], feature: Feature) -> Column:
    """Return a struct of the arrays that a feature needs, or raise `InputError` if one is missing.

    Args:
        available: The names of the DataFrame's columns, or of the fields of its struct of trees.
        get_array: Returns the column or field with one of those names.
        feature: The feature whose patterns will be listed.
    """
    needed = list(STRUCTURE_FIELDS)
    if feature.kind in ("word", "path"):
        needed += _LEXICAL_FIELDS
    for name in needed:
        if name not in available:
            raise InputError(f"the trees have no '{name}'; {feature.name} needs {', '.join(needed)}")
    return F.struct(*(get_array(name).alias(name) for name in needed))


def struct_from_annotations(dataset: DataFrame, parser_column: str, feature: Feature) -> Column:
    """Return a struct of trees made from Spark NLP's annotations, or raise `InputError` if some are missing.

    `parser_column` is the output of one of Spark NLP's two parsers. The other columns are found by their annotator
    type. In place of `sentence_lengths`, the struct has `sentences`, with the number of each word's sentence.
    """
    tags = _find_annotations(dataset, "pos", parser_column)
    arcs = _find_annotations(dataset, "dependency", parser_column)
    labelled_arcs = _find_annotations(dataset, "labeled_dependency", parser_column)
    if tags is None or arcs is None:
        raise InputError("Spark NLP's trees need the columns of a PerceptronModel and a DependencyParserModel")
    if labelled_arcs is not None:
        relations = labelled_arcs["result"]
    elif feature.label in ("dep", "both"):
        # Such a feature labels each word with its dependency relation, alone or together with its tag.
        raise InputError(f"{feature.name} needs relations: add Spark NLP's TypedDependencyParserModel")
    else:
        # `dep` is Universal Dependencies' name for an unspecified relation.
        relations = F.transform(arcs, lambda _: F.lit("dep"))
    return F.struct(
        _metadata_values(tags, "word").alias("words"),
        tags["result"].alias("upos"),
        _metadata_values(arcs, "head").cast("array<int>").alias("heads"),
        relations.alias("deprels"),
        _metadata_values(tags, "sentence").alias("sentences"),
    )


def parse_from_struct(struct: RowDict | None) -> Parse:
    """Return the trees in one row's struct. Raise `InputError` unless every sentence is a complete tree."""
    arrays = _read_arrays(struct)
    sentence_numbers = arrays.pop("sentences", [])
    lengths = arrays.pop("sentence_lengths", [])
    if not lengths:
        lengths = [len(list(sentence)) for _, sentence in groupby(sentence_numbers)]
    if any(len(array) != sum(lengths) for array in arrays.values()) or min(lengths) < 1:
        raise InputError("the trees' columns do not have one entry for each word of the sentences")

    # pandas turns all numbers of a batch into floats if one of them is null.
    heads = [int(head) for head in arrays["heads"]]
    lengths = [int(length) for length in lengths]
    relations = arrays["deprels"]
    for number, (start, end) in enumerate(pairwise(accumulate(lengths, initial=0)), start=1):
        if end - start > MAX_SENTENCE_WORDS:
            raise InputError(f"sentence {number} has more than {MAX_SENTENCE_WORDS:,} words, which is the limit")
        # Only Spark NLP's trees have sentence numbers. Its parser may leave several roots, which are joined here.
        if sentence_numbers and 0 in heads[start:end]:
            heads[start:end], relations[start:end] = force_single_root(heads[start:end], relations[start:end])
        if not is_tree(heads[start:end]):
            raise InputError(f"the heads of sentence {number} don't form one tree")

    # As in CoNLL-U, `_` stands for a value that is not given.
    words = arrays.get("words", ["_"] * len(heads))
    lemmas = arrays.get("lemmas", words)
    feats = arrays.get("feats", ["_"] * len(heads))
    return Parse(words, lemmas, arrays["upos"], feats, heads, relations, lengths)


def _find_annotations(dataset: DataFrame, annotator_type: str, preferred_column: str) -> Column | None:
    """Return `preferred_column` if it has this annotator type, or else the only column that has it, or None."""
    names = [field.name for field in dataset.schema if field.metadata.get("annotatorType") == annotator_type]
    if preferred_column in names:
        return F.col(quote_identifier(preferred_column))
    if len(names) > 1:
        raise InputError(f"Spark NLP's '{annotator_type}' annotations are in {' and '.join(names)}; drop all but one")
    return F.col(quote_identifier(names[0])) if names else None


def _metadata_values(annotations: Column, key: str) -> Column:
    """Return an array with each annotation's metadata value for `key`, which is null where the key is absent."""
    return F.transform(annotations, lambda annotation: F.try_element_at(annotation["metadata"], F.lit(key)))


def _read_arrays(struct: RowDict | None) -> dict[str, list]:
    """Return a struct's arrays as lists by name. Raise `InputError` if it has no words, or has nulls."""
    if struct is None or struct.get("heads") is None or not len(struct["heads"]):
        raise InputError("the row has no trees")
    names = [name for name in (*STRUCTURE_FIELDS, *_LEXICAL_FIELDS, "sentences") if name in struct]
    if any(struct[name] is None or pd.isna(struct[name]).any() for name in names):
        raise InputError("the trees have nulls among their labels or heads")
    return {name: struct[name].tolist() for name in names}
