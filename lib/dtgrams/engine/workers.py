"""Helpers for Spark's Python workers: explaining their errors, and choosing the device for PyTorch."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JError
from pyspark import TaskContext
from pyspark.errors import PySparkException

from dtgrams import errors, machine

# The last line of a Python traceback that ends in one of dtgrams' errors.
_DTGRAMS_ERROR_LINE = re.compile(r"^dtgrams\.errors\.(?P<class_name>\w+): (?P<message>.*)", re.MULTILINE)
# The JVM reports a dead Python worker in several ways, depending on whether it was reading from it or writing to it.
_DEAD_WORKER_MESSAGE = re.compile(
    r"Python worker exited unexpectedly|(Connection reset|Broken pipe|EOFException).*\bat \S*PythonRunner", re.DOTALL
)


@contextmanager
def errors_from_workers() -> Iterator[None]:
    """Raise a worker's `DtgramsError` again on the driver, and explain the death of a worker.

    Spark wraps both in pages of stack traces. Any other error passes through unchanged.
    """
    try:
        yield
    except (PySparkException, Py4JError) as error:
        match = _DTGRAMS_ERROR_LINE.search(str(error))
        if match:
            error_class = getattr(errors, match["class_name"])
            raise error_class(match["message"]) from error
        if _DEAD_WORKER_MESSAGE.search(str(error)):
            raise errors.DtgramsError(
                "a Python worker died in the middle of a task. Most often the system has killed it for want of memory "
                f"(this machine allows {machine.total_memory() / machine.GIB:.1f} GiB). Run fewer tasks at once, as "
                "with --set spark.conf.spark.master=local[1], or on a cluster raise spark.executor.memoryOverhead. "
                "Finished work is kept"
            ) from error
        raise


def torch_device() -> str:
    """Return the PyTorch device for this Spark task: its GPU if it has one, and otherwise `cpu`.

    This also limits PyTorch's threads to the task's cores, because more threads only slow it down.
    """
    import torch

    context = TaskContext.get()
    torch.set_num_threads(context.cpus() if context else 1)
    gpu = context.resources().get("gpu") if context else None
    addresses = gpu.addresses if gpu and torch.cuda.is_available() else []
    return choose_device(addresses, os.environ.get("CUDA_VISIBLE_DEVICES"))


def choose_device(addresses: list[str], visible: str | None) -> str:
    """Return PyTorch's name for the first of a task's GPUs, or `cpu` if it has none.

    Spark numbers all GPUs of a machine, whereas PyTorch numbers only those that the process can see.

    Args:
        addresses: Spark's numbers of the GPUs that it has given to the task.
        visible: The value of CUDA_VISIBLE_DEVICES, if that is set.
    """
    if not addresses:
        return "cpu"
    address = addresses[0]
    if not visible:
        return f"cuda:{address}"
    visible_addresses = visible.split(",")
    if address in visible_addresses:
        return f"cuda:{visible_addresses.index(address)}"
    # CUDA_VISIBLE_DEVICES does not list Spark's number, so take that number as a position among the visible GPUs.
    return f"cuda:{int(address) % len(visible_addresses)}"
