"""Python workers: which device PyTorch uses in them, and their errors."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JError
from pyspark import TaskContext
from pyspark.errors import PySparkException

from dtgrams import errors, machine

_OUR_ERROR = re.compile(r"^dtgrams\.errors\.(\w+): (.*)", re.MULTILINE)
# How the JVM finds that a Python worker has gone, depending on whether it was reading or writing.
_LOST_WORKER = re.compile(
    r"Python worker exited unexpectedly|(Connection reset|Broken pipe|EOFException).*\bat \S*PythonRunner", re.DOTALL
)


@contextmanager
def errors_from_workers() -> Iterator[None]:
    """Spark wraps a worker's error in pages of stack traces; ours have all they need in their message."""
    try:
        yield
    except (PySparkException, Py4JError) as error:
        if found := _OUR_ERROR.search(str(error)):
            raise getattr(errors, found[1])(found[2]) from error
        if _LOST_WORKER.search(str(error)):
            raise errors.DtgramsError(
                "a Python worker died in the middle of a task. Most often the system has killed it for want of memory "
                f"(this machine allows {machine.total_memory() / machine.GIB:.1f} GiB). Run fewer tasks at once, as "
                "with --set spark.conf.spark.master=local[1], or on a cluster raise spark.executor.memoryOverhead. "
                "Finished work is kept"
            ) from error
        raise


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
