"""Trees from other people's columns: a struct, the lake's `parses`, or Spark NLP's annotations."""

from collections.abc import Callable, Sequence
from itertools import groupby

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from dtgrams.errors import InputError
from dtgrams.features.names import Feature
from dtgrams.lake.arrow import RowDict
from dtgrams.lake.input_tables import quoted
from dtgrams.syntax.conllu import MAX_SENTENCE_WORDS
from dtgrams.syntax.trees import Parse, is_tree, one_tree

_STRUCTURE = ("upos", "heads", "deprels", "sentence_lengths")
_WORDS = ("words", "lemmas", "feats")


def tree_columns(names: Sequence[str], column: Callable[[str], Column], feature: Feature) -> Column:
    """A struct of those of the `parses` columns that a feature reads."""
    needed = [*_STRUCTURE, *(_WORDS if feature.kind in ("word", "path") else ())]
    if lacking := [name for name in needed if name not in names]:
        raise InputError(f"the trees have no '{lacking[0]}'; {feature.name} needs {', '.join(needed)}")
    return F.struct(*(column(name).alias(name) for name in needed))


def annotation_columns(dataset: DataFrame, name: str, feature: Feature) -> Column:
    """The same from Spark NLP's columns. `name` is one of its parsers' outputs, and the others are found by type."""
    kinds = {field.name: field.metadata.get("annotatorType") for field in dataset.schema}

    def of_kind(kind: str) -> Column | None:
        found = [name] if kinds.get(name) == kind else [each for each in kinds if kinds[each] == kind]
        if len(found) > 1:
            raise InputError(f"Spark NLP's '{kind}' annotations are in {' and '.join(found)}; drop all but one")
        return F.col(quoted(found[0])) if found else None

    def metadata(annotations: Column, key: str) -> Column:
        return F.transform(annotations, lambda annotation: F.try_element_at(annotation["metadata"], F.lit(key)))

    tags, arcs, relations = map(of_kind, ("pos", "dependency", "labeled_dependency"))
    if tags is None or arcs is None:
        raise InputError("Spark NLP's trees need the columns of a PerceptronModel and a DependencyParserModel")
    if relations is None and feature.label in ("dep", "both"):
        raise InputError(f"{feature.name} needs relations: add Spark NLP's TypedDependencyParserModel")
    return F.struct(
        metadata(tags, "word").alias("words"),
        tags["result"].alias("upos"),
        metadata(arcs, "head").cast("array<int>").alias("heads"),
        (F.transform(arcs, lambda _: F.lit("dep")) if relations is None else relations["result"]).alias("deprels"),
        metadata(tags, "sentence").alias("sentences"),
    )


def parse_of(row: RowDict | None) -> Parse:
    """From a struct of `tree_columns` or `annotation_columns`. Raises `InputError` unless it holds whole trees."""
    if row is None or row.get("heads") is None or not len(row["heads"]):
        raise InputError("the row has no trees")
    names = [name for name in (*_STRUCTURE, *_WORDS, "sentences") if name in row]
    if any(row[name] is None or pd.isna(row[name]).any() for name in names):
        raise InputError("the trees have nulls among their labels or heads")
    columns = {name: row[name].tolist() for name in names}
    sentences = columns.pop("sentences", None)
    lengths = columns.pop("sentence_lengths", None) or [len(list(words)) for _, words in groupby(sentences or ())]
    if {len(column) for column in columns.values()} != {sum(lengths)} or min(lengths) < 1:
        raise InputError("the trees' columns do not have one entry for each word of the sentences")
    words = columns.get("words") or ["_"] * sum(lengths)
    # pandas makes floats of all of a batch's numbers if one of them is null.
    heads, lengths = list(map(int, columns["heads"])), list(map(int, lengths))
    lemmas, feats = columns.get("lemmas", words), columns.get("feats") or ["_"] * len(words)
    parse = Parse(words, lemmas, columns["upos"], feats, heads, deprels := columns["deprels"], lengths)
    for number, (start, end) in enumerate(parse.spans(), start=1):
        if end - start > MAX_SENTENCE_WORDS:
            raise InputError(f"sentence {number} has more than {MAX_SENTENCE_WORDS:,} words, which is the limit")
        if sentences and 0 in heads[start:end]:
            heads[start:end], deprels[start:end] = one_tree(heads[start:end], deprels[start:end])
        if not is_tree(heads[start:end]):
            raise InputError(f"the heads of sentence {number} don't form one tree")
    return parse
