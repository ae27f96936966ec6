"""Limits on memory and cores, as Linux control groups show them in a container, a systemd unit and a SLURM job."""

from types import SimpleNamespace

import pytest

from dtgrams import machine
from dtgrams.cli.spark_conf import DRIVER_BYTES, WORKER_BYTES, laptop_sizes
from dtgrams.machine import GIB
from dtgrams.stages.ingest.planning import Round, helper_count
from dtgrams.syntax import stanza_parser
from dtgrams.syntax.models import Models
from support import write_files

# Each case has the content of /proc/self/cgroup, and the files under /sys/fs/cgroup.
GROUPS = {
    "a container with cgroups 2": (
        "0::/",
        {
            "memory.max": f"{8 * GIB}\n",
            "memory.current": f"{6 * GIB}\n",
            "memory.stat": f"anon 5\ninactive_file {GIB}\n",
            "cpu.max": "250000 100000\n",
        },
    ),
    "a limit on a group further up": (
        "0::/slurm/job_7/step_0",
        {
            "slurm/job_7/step_0/memory.max": "max\n",
            "slurm/job_7/step_0/cpu.max": "max 100000\n",
            "slurm/job_7/memory.max": f"{8 * GIB}\n",
            "slurm/job_7/memory.current": f"{5 * GIB}\n",
            "slurm/cpu.max": "300000 100000\n",
        },
    ),
    "a container with cgroups 1, whose own group is mounted as the root": (
        "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n0::/",
        {
            "memory/memory.limit_in_bytes": f"{8 * GIB}\n",
            "memory/memory.usage_in_bytes": f"{7 * GIB}\n",
            "memory/memory.stat": f"total_inactive_file {2 * GIB}\n",
            "cpu/cpu.cfs_quota_us": "300000\n",
            "cpu/cpu.cfs_period_us": "100000\n",
        },
    ),
}


@pytest.fixture
def confine(tmp_path, monkeypatch):
    """Simulate a host with 256 GiB and 64 cores, and return a function that puts this process in a control group."""
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=256 * GIB, available=200 * GIB))
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: set(range(64)), raising=False)
    monkeypatch.setattr(machine, "CGROUP_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(machine, "CGROUP_ROOT", tmp_path)
    return lambda membership, files: write_files(tmp_path, files | {"membership": membership})


@pytest.mark.parametrize("name", GROUPS)
def test_a_control_group_limits_memory_and_cores(confine, name):
    assert (machine.total_memory(), machine.usable_cores()) == (256 * GIB, 64)
    confine(*GROUPS[name])
    assert (machine.total_memory(), machine.available_memory(), machine.usable_cores()) == (8 * GIB, 3 * GIB, 3)


@pytest.mark.parametrize("gib", [4, 6, 8, 16, 64])
def test_the_heap_and_the_workers_fit_together(confine, gib):
    confine("0::/", {"memory.max": str(gib * GIB)})
    heap, tasks = laptop_sizes()
    unused_bytes = gib * GIB - heap - DRIVER_BYTES - tasks * WORKER_BYTES
    assert 0 <= unused_bytes < WORKER_BYTES


def test_helpers_keep_to_the_cores_and_memory_of_the_container(confine):
    large = SimpleNamespace(file=SimpleNamespace(size=GIB))
    assert helper_count(Round([], cores=64), large) == 5
    confine("0::/", {"cpu.max": "300000 100000"})
    assert helper_count(Round([], cores=64), large) == 2
    confine("0::/", {"memory.max": str(3 * GIB)})
    assert helper_count(Round([], cores=64), large) == 1


def test_a_worker_unloads_the_language_that_it_used_least_recently(confine, monkeypatch):
    monkeypatch.setattr(stanza_parser, "_loaded", {})
    compact = Models.named("compact")
    # A worker takes a loaded language to need twice the size of its files, and allows its languages a quarter of one
    # core's share of the memory. The limit is just too low for all three.
    files = [file for language in ("en", "de", "nl") for file in compact.files(language)]
    loaded_bytes = 2 * sum(file.stat().st_size for file in files)
    confine("0::/", {"memory.max": str(4 * 64 * (loaded_bytes - 1))})
    english = stanza_parser.load_parser(compact, "en")
    german = stanza_parser.load_parser(compact, "de")
    assert stanza_parser.load_parser(compact, "en") is english
    stanza_parser.load_parser(compact, "nl")
    assert stanza_parser.load_parser(compact, "en") is english
    assert stanza_parser.load_parser(compact, "de") is not german
