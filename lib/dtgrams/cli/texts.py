"""`dtgrams grams`, `dtgrams graph` and `dtgrams generate`."""

import json
import logging
from argparse import Namespace

from dtgrams.api.grams import count_grams, draw_graph, generate_corpus, generate_dump
from dtgrams.output import check_targets, text_output

log = logging.getLogger("dtgrams")


def grams(arguments: Namespace) -> None:
    features = [name for names in arguments.feature for name in names.split(",")]
    counts = count_grams(
        arguments.file, features, models=arguments.models, language=arguments.language, cache=arguments.cache
    )
    print(json.dumps(counts, indent=1))


def graph(arguments: Namespace) -> None:
    check_targets(arguments.out, inputs=[arguments.file, arguments.wordnet])
    picture = draw_graph(
        arguments.file,
        feature_set=arguments.feature_set,
        wordnet=arguments.wordnet,
        models=arguments.models,
        language=arguments.language,
        cache=arguments.cache,
    )
    with text_output(arguments.out) as file:
        file.write(picture)


def generate(arguments: Namespace) -> None:
    write, unit = (generate_corpus, "texts") if arguments.corpus else (generate_dump, "comments")
    log.info(f"wrote {write(arguments.out):,} synthetic {unit} to {arguments.out}")
