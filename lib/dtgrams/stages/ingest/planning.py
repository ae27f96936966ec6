"""Plan which input files are read together, by how many Spark tasks, and with how many cores for each task.

A round is the set of files that one Spark job reads and one commit stores. A task unpacks one file at a time. If
cores are spare, it starts helpers: further processes that clean the file's comments and detect their language.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dtgrams import machine
from dtgrams.engine.run import Run
from dtgrams.engine.sync import TASKS_PER_CORE_AND_COMMIT
from dtgrams.lake.session import cores_per_executor
from dtgrams.stages.ingest.changes import UnreadSource

# A task's memory holds a Python worker and the 2 GiB window that zstd needs to unpack Reddit's dumps.
TASK_MEMORY_BYTES = 2.5 * 2**30
# A helper's memory holds little more than the language detector.
HELPER_MEMORY_BYTES = 0.4 * 2**30
INPUT_BYTES_PER_TASK = 2**30
FILES_PER_COMMIT = 2_000
# A file smaller than this would be read to its end before the helpers had started.
MIN_BYTES_FOR_HELPERS = 2**25
# One process unpacks the file, and it cannot keep more helpers than this busy.
MAX_HELPERS = 5


class Round(NamedTuple):
    """The files of one commit. `tasks` has each task's files, and `cores` is the number that each task may use."""

    tasks: list[list[UnreadSource]]
    cores: int

    @property
    def files(self) -> list[UnreadSource]:
        return [unread for task in self.tasks for unread in task]


def plan_rounds(run: Run, unread: Sequence[UnreadSource]) -> Iterator[Round]:
    """Yield rounds until every file is in one. Each is planned for the cores and memory that there are at that time.

    The largest files come first, so that the files of a round take about equally long.
    """
    waiting = sorted(unread, key=lambda source: -source.file.size)
    while waiting:
        this_round = _next_round(run, waiting)
        yield this_round
        waiting = waiting[len(this_round.files) :]


def assign_to_tasks(files: Sequence[UnreadSource], fewest: int, most: int) -> list[list[UnreadSource]]:
    """Take one round's files from the start of `files`, and share them among tasks of about equal size.

    The number of tasks follows from the files' total size. It lies between `fewest` and `most`, unless there are fewer
    files than that. Each file in turn goes to the task that has the fewest bytes so far.
    """
    taken = _files_of_one_round(files, most)
    tasks_for_size = math.ceil(sum(unread.file.size for unread in taken) / INPUT_BYTES_PER_TASK)
    task_count = min(len(taken), most, max(fewest, tasks_for_size))
    tasks: list[list[UnreadSource]] = [[] for _ in range(task_count)]
    loads = [0] * task_count
    for unread in taken:
        lightest = loads.index(min(loads))
        tasks[lightest].append(unread)
        # The extra byte spreads empty files too.
        loads[lightest] += unread.file.size + 1
    return tasks


def helper_count(this_round: Round, unread: UnreadSource) -> int:
    """Return how many helpers to start for a file. Call this in the task, since it looks at the task's machine."""
    if unread.file.size < MIN_BYTES_FOR_HELPERS:
        return 0
    fitting_in_memory = int((machine.available_memory() - TASK_MEMORY_BYTES) / HELPER_MEMORY_BYTES)
    # The task itself takes one core.
    spare_cores = min(this_round.cores, machine.usable_cores()) - 1
    return max(0, min(spare_cores, fitting_in_memory, MAX_HELPERS))


def _next_round(run: Run, waiting: Sequence[UnreadSource]) -> Round:
    cores = run.cores
    if run.on_one_machine:
        # A laptop may have more cores than it has memory for zstd windows.
        memory = machine.available_memory()
        task_count = max(1, min(cores, int(memory / TASK_MEMORY_BYTES)))
        tasks = assign_to_tasks(waiting, task_count, task_count)
        helpers_per_task = int((memory / len(tasks) - TASK_MEMORY_BYTES) / HELPER_MEMORY_BYTES)
        max_cores_per_task = 1 + helpers_per_task
    else:
        # With more tasks than cores, the waiting tasks make an autoscaling cluster grow.
        tasks = assign_to_tasks(waiting, cores, cores * TASKS_PER_CORE_AND_COMMIT)
        max_cores_per_task = cores_per_executor(run.spark)
    return Round(tasks, min(cores // len(tasks), max_cores_per_task))


def _files_of_one_round(files: Sequence[UnreadSource], max_tasks: int) -> Sequence[UnreadSource]:
    """Return the first files, up to where they fill `max_tasks` tasks or are numerous enough for a commit."""
    total_bytes = 0
    for count, unread in enumerate(files, start=1):
        total_bytes += unread.file.size
        is_full = total_bytes >= max_tasks * INPUT_BYTES_PER_TASK or count >= FILES_PER_COMMIT
        # Stopping only at a multiple lets every task have the same number of files.
        if is_full and count % max_tasks == 0:
            return files[:count]
    return files
