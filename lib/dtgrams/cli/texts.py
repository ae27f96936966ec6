"""`dtgrams grams`, `dtgrams graph` and `dtgrams generate`."""

import json
import logging
from argparse import Namespace

from dtgrams.api.texts import count_grams, draw_graph, generate_dump
from dtgrams.output import text_output

log = logging.getLogger("dtgrams")


def grams(arguments: Namespace) -> None:
    features = [name for names in arguments.feature for name in names.split(",")]
    counts = count_grams(
        arguments.file, features, models=arguments.models, language=arguments.language, cache=arguments.cache
    )
    print(json.dumps(counts, indent=1))


def graph(arguments: Namespace) -> None:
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
    log.info(f"wrote {generate_dump(arguments.out):,} synthetic comments to {arguments.out}")
