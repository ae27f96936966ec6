"""Which files are read together, by how many tasks, and with how many cores for each."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dtgrams import machine
from dtgrams.engine.run import Run
from dtgrams.engine.sync import TASKS_PER_CORE_AND_COMMIT
from dtgrams.lake.session import cores_per_executor
from dtgrams.stages.ingest.changes import Unread

# A zstd window of 2 GiB and a worker; and a helper, which has only the language detector.
TASK_BYTES, HELPER_BYTES = 2.5 * 2**30, 0.4 * 2**30
BYTES_PER_TASK = 2**30
FILES_PER_COMMIT = 2_000
# A smaller file is read before helpers have started.
BYTES_WORTH_HELPERS = 2**25
# One process unpacks, and cannot keep more than these busy.
MOST_HELPERS = 5


class Round(NamedTuple):
    """The files of one commit, by task. `cores` is how many each task may use."""

    tasks: list[list[Unread]]
    cores: int

    @property
    def files(self) -> list[Unread]:
        return [each for task in self.tasks for each in task]


def rounds(run: Run, unread: Sequence[Unread]) -> Iterator[Round]:
    """Largest files first, so that those of a round take about as long as each other."""
    waiting = sorted(unread, key=lambda each: -each.file.size)
    while waiting:
        cores = run.cores
        if run.on_one_machine:
            # A laptop may have more cores than memory for zstd windows.
            memory = machine.available_memory()
            fewest = most = max(1, min(cores, int(memory / TASK_BYTES)))
            tasks = deal(waiting, fewest, most)
            spare = 1 + int((memory / len(tasks) - TASK_BYTES) / HELPER_BYTES)
        else:
            # Tasks that wait tell a cluster that scales to grow.
            tasks, spare = deal(waiting, cores, cores * TASKS_PER_CORE_AND_COMMIT), cores_per_executor(run.spark)
        yield (planned := Round(tasks, min(cores // len(tasks), spare)))
        waiting = waiting[len(planned.files) :]


def deal(files: Sequence[Unread], fewest: int, most: int) -> list[list[Unread]]:
    """The first files, which fill `most` tasks, dealt to as many as their size calls for."""
    size = 0
    for count, each in enumerate(files, start=1):
        size += each.file.size
        if count % most == 0 and (size >= most * BYTES_PER_TASK or count >= FILES_PER_COMMIT):
            break
    tasks: list[list[Unread]] = [[] for _ in range(min(count, most, max(fewest, math.ceil(size / BYTES_PER_TASK))))]
    loads = [0] * len(tasks)
    for each in files[:count]:
        lightest = loads.index(min(loads))
        tasks[lightest].append(each)
        loads[lightest] += each.file.size + 1
    return tasks


def helpers_here(planned: Round, unread: Unread) -> int:
    """In a task: how many further processes clean and label this file's comments."""
    if unread.file.size < BYTES_WORTH_HELPERS:
        return 0
    fitting = int((machine.available_memory() - TASK_BYTES) / HELPER_BYTES)
    return max(0, min(planned.cores - 1, machine.usable_cores() - 1, fitting, MOST_HELPERS))
