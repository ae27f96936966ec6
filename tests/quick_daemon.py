"""PySpark's parent process of Python workers, without two costs that outweigh the work of a task on a tiny table."""

import gc
import zipimport

import stanza  # noqa: F401
from pyspark import daemon

import dtgrams.stages  # noqa: F401

if __name__ == "__main__":
    # Every task would read the directories of Spark's jars again.
    zipimport.zipimporter.invalidate_caches = lambda self: None
    # Workers are forked with the imports above, which the collection of garbage after each task now skips.
    gc.freeze()
    daemon.manager()
