"""The parse stage with Spark's GPU scheduling, against the same tasks on the CPU. It needs one NVIDIA GPU."""

import json
import os
from collections.abc import Iterator

from benchmarks.speed.bench import CORES, Bench, Row, on_cores, rates
from benchmarks.speed.growth import on_a_cluster
from dtgrams import Lake
from dtgrams.corpus.synthetic.dump import json_lines
from dtgrams.engine.workers import torch_device
from dtgrams.lake.arrow import collect_rows, map_rows
from dtgrams.syntax.agreement import agreement
from dtgrams.syntax.trees import Parse

# Tasks that share the GPU, and copies of the corpus under other names.
TASKS, COPIES = min(8, CORES), 6


def measure(bench: Bench) -> Iterator[Row]:
    rows = (
        {"author": f"{each.author} {copy}", "language": each.language, "text": each.text}
        for each in bench.texts
        for copy in range(COPIES)
    )
    (bench.work / "copies.jsonl").write_bytes(json_lines(rows))
    (ours, parses, devices), (theirs, reference, others) = (
        on_cores(_parse, [(bench.unstarted(), has_gpu)], 1)[0] for has_gpu in (True, False)
    )
    assert (devices, others) == ({"cuda:0"}, {"cpu"})
    same = [a == b for a, b in zip(parses, reference, strict=True)]
    differing = [
        [each for each, is_same in zip(side, same, strict=True) if not is_same] for side in (parses, reference)
    ]
    words, doubtful = (sum(len(each.words) for each in side) for side in (reference, differing[1]))
    other = round(doubtful * (1 - agreement(*differing)))
    what = f"the parse stage, {TASKS} tasks on one GPU ({other:,} of {words:,} words differ)"
    yield rates(what, f"{TASKS} tasks on the CPU", "words", words, ours, theirs)


def _parse(share: tuple[Bench, bool]) -> tuple[float, list[Parse], set[str]]:
    """The stage's seconds, which include loading the models; its trees; and the devices that tasks are given."""
    bench, has_gpu = share
    conf = {"spark.master": f"local-cluster[1,{TASKS},8192]", "spark.executor.memory": "8g"}
    if has_gpu:
        script = bench.work / "gpus.sh"
        script.write_text(f"#!/bin/sh\necho '{json.dumps({'name': 'gpu', 'addresses': ['0']})}'\n")
        script.chmod(0o755)
        conf |= {
            "spark.worker.resource.gpu.discoveryScript": os.path.abspath(script),
            "spark.worker.resource.gpu.amount": "1",
            "spark.executor.resource.gpu.amount": "1",
            "spark.task.resource.gpu.amount": str(1 / TASKS),
        }
    on_a_cluster(bench, conf)
    seconds = bench.run(bench.fresh("on-device"), [str(bench.work / "copies.jsonl")], "parse")["parse"].seconds
    parses = collect_rows(Lake(bench.spark, str(bench.work / "on-device")).read("parses").orderBy("id"))
    tasks = bench.spark.range(TASKS, numPartitions=TASKS)
    devices = map_rows(tasks, lambda rows: ({"device": torch_device()} for _ in rows), "device string").collect()
    bench.spark.stop()
    return seconds, list(map(Parse.from_row, parses)), {row.device for row in devices}
