"""What Python code needs on an executor."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import pyarrow as pa
from pyspark import TaskContext


def rows_of(batches: Iterable[pa.RecordBatch], at_once: int = 64) -> Iterator[dict[str, Any]]:
    """Arrow batches may have 10,000 documents, which are too many to hold as Python objects."""
    for batch in batches:
        for start in range(0, batch.num_rows, at_once):
            yield from batch.slice(start, at_once).to_pylist()


def batches_of(rows: Iterable[dict[str, Any]], schema: pa.Schema, at_once: int = 256) -> Iterator[pa.RecordBatch]:
    remaining = iter(rows)
    while chunk := list(islice(remaining, at_once)):
        yield pa.RecordBatch.from_pylist(chunk, schema)


def torch_device() -> str:
    """The task's GPU if it has one. Also limits PyTorch to the task's cores: more threads only slow it down."""
    import torch

    context = TaskContext.get()
    torch.set_num_threads(context.cpus() if context else 1)
    gpu = context.resources().get("gpu") if context else None
    return choose_device(
        gpu.addresses if gpu and torch.cuda.is_available() else [], os.environ.get("CUDA_VISIBLE_DEVICES")
    )


def choose_device(addresses: list[str], visible: str | None) -> str:
    """Spark numbers a machine's GPUs, and PyTorch those that the process may see."""
    if not addresses:
        return "cpu"
    seen = visible.split(",") if visible else None
    if seen is None:
        return f"cuda:{addresses[0]}"
    return f"cuda:{seen.index(addresses[0]) if addresses[0] in seen else int(addresses[0]) % len(seen)}"
