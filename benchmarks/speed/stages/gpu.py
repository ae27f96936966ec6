"""Time the parse stage under Spark's GPU scheduling, against as many tasks on the CPU. It needs one NVIDIA GPU."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed.bench import CORES, Bench, Comparison, compare_rates, run_in_new_process
from dtgrams import Lake
from dtgrams.corpus.synthetic.dump import json_lines
from dtgrams.engine.workers import torch_device
from dtgrams.lake.arrow import collect_rows, map_rows
from dtgrams.syntax.agreement import agreement
from dtgrams.trees import Parse

# This many Spark tasks share the GPU.
TASKS = min(8, CORES)
# The input is the corpus this many times, under other authors' names.
COPIES = 6


class StageResult(NamedTuple):
    """The parse stage's seconds, which include loading the models, its trees, and the devices that tasks are given."""

    seconds: float
    parses: list[Parse]
    devices: set[str]


def measure(bench: Bench) -> Iterator[Comparison]:
    rows = (
        {"author": f"{text.author} {copy}", "language": text.language, "text": text.text}
        for text in bench.texts
        for copy in range(COPIES)
    )
    corpus = bench.work / "copies.jsonl"
    corpus.write_bytes(json_lines(rows))
    gpu = run_in_new_process(_run_parse_stage, bench.for_another_process(), corpus, _gpu_conf(bench.work))
    cpu = run_in_new_process(_run_parse_stage, bench.for_another_process(), corpus, {})
    assert gpu.devices == {"cuda:0"}
    assert cpu.devices == {"cpu"}

    words = sum(len(parse.words) for parse in cpu.parses)
    differing_words = _count_differing_words(gpu.parses, cpu.parses)
    what = f"the parse stage, {TASKS} tasks on one GPU ({differing_words:,} of {words:,} words differ)"
    yield compare_rates(what, f"{TASKS} tasks on the CPU", "words", words, gpu.seconds, cpu.seconds)


def _gpu_conf(folder: Path) -> dict[str, str]:
    """Write the script that tells Spark about GPU 0, and return the settings that share it among all tasks."""
    script = folder / "gpus.sh"
    script.write_text(f"#!/bin/sh\necho '{json.dumps({'name': 'gpu', 'addresses': ['0']})}'\n")
    script.chmod(0o755)
    return {
        "spark.worker.resource.gpu.discoveryScript": os.path.abspath(script),
        "spark.worker.resource.gpu.amount": "1",
        "spark.executor.resource.gpu.amount": "1",
        "spark.task.resource.gpu.amount": str(1 / TASKS),
    }


def _run_parse_stage(bench: Bench, corpus: Path, extra_conf: dict[str, str]) -> StageResult:
    cluster_conf = {"spark.master": f"local-cluster[1,{TASKS},8192]", "spark.executor.memory": "8g"}
    bench.use_local_cluster(cluster_conf | extra_conf)
    lake_name = bench.reset_folder("on-device")
    seconds = bench.run_pipeline(lake_name, [str(corpus)], "parse")["parse"].seconds
    parse_rows = collect_rows(Lake(bench.spark, str(bench.work / lake_name)).read("parses").orderBy("id"))
    tasks = bench.spark.range(TASKS, numPartitions=TASKS)
    device_rows = map_rows(tasks, lambda rows: ({"device": torch_device()} for _ in rows), "device string").collect()
    bench.spark.stop()
    return StageResult(seconds, [Parse.from_row(row) for row in parse_rows], {row.device for row in device_rows})


def _count_differing_words(parses: list[Parse], reference: list[Parse]) -> int:
    """Return how many words are parsed differently. Only the documents that differ at all need to be aligned."""
    differing = [index for index, expected in enumerate(reference) if parses[index] != expected]
    words = sum(len(reference[index].words) for index in differing)
    share_alike = agreement([parses[index] for index in differing], [reference[index] for index in differing])
    return round(words * (1 - share_alike))
