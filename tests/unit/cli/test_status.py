"""`status`, its check and its metrics, and the example for a scheduler. None of them needs Java."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from datetime import timedelta

import pytest
from msgspec.structs import replace
from prometheus_client.parser import text_string_to_metric_families

from dtgrams.lake.files.folder import Folder
from dtgrams.lake.files.journal import KEPT_RUNS, Journal
from dtgrams.lake.files.lock import Lock
from support import ROOT


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A lake with one run that went well."""
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with Lock(made := Folder(str(tmp_path / 'a "lake"'))) as lock, Journal(lock, "run"):
        pass
    return made


def last_run(dtgrams, folder):
    return json.loads(dtgrams("status", "--lake", folder.url, "--json").out)["last_run"]


@pytest.mark.parametrize(("wrong", "status"), [("RC_*.zst", 1), ("--set=no.such=1", 2)])
def test_a_wrong_call_is_a_failed_run_with_its_error_and_log(folder, dtgrams, wrong, status):
    assert dtgrams("status", "--lake", folder.url, "--check").status == 0
    result = dtgrams("run", wrong, "--lake", folder.url)
    run = last_run(dtgrams, folder)
    assert (result.status, run["state"], f"dtgrams: {run['error']}\n") == (status, "failed", result.err)
    assert run["started"] <= run["ended"]
    assert run["error"] in folder.read(f"logs/{run['id']}.log").decode()
    check = dtgrams("status", "--lake", folder.url, "--check")
    assert check.status == 1 and run["error"] in check.err
    assert run["started"][:10] in check.out


def test_a_run_is_running_while_it_lives_and_killed_once_it_does_not(folder, dtgrams):
    script = (
        "import sys; from dtgrams.lake.files.journal import *\n"
        "with Lock(Folder(sys.argv[1])) as lock, Journal(lock, 'run'): print(flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script, folder.url], stdin=-1, stdout=-1) as process:
        process.stdout.readline()
        assert (last_run(dtgrams, folder)["state"], last_run(dtgrams, folder)["ended"]) == ("running", None)
        assert dtgrams("status", "--lake", folder.url, "--check").status == 0
        process.kill()
    # Another command's lock is no sign of life.
    with Lock(folder):
        assert last_run(dtgrams, folder)["state"] == "killed"
    assert dtgrams("status", "--lake", folder.url, "--check").status == 1


def test_a_run_may_be_too_old(folder, dtgrams):
    [run] = folder.state().runs
    folder.update(runs=[replace(run, ended=run.ended - timedelta(hours=30))])
    statuses = [dtgrams("status", "--lake", folder.url, "--check", "--max-age", hours).status for hours in (29, 31, -1)]
    assert statuses == [1, 0, 2]


def test_the_metrics_keep_the_last_success_through_many_failures(folder, dtgrams, tmp_path):
    [success] = folder.state().runs
    for _ in range(KEPT_RUNS + 1):
        with suppress(ZeroDivisionError), Lock(folder) as lock, Journal(lock, "run"):
            raise ZeroDivisionError
    assert dtgrams("status", "--lake", folder.url, "--metrics", tmp_path / "a.prom") == (0, "", "")
    samples = [
        row for family in text_string_to_metric_families((tmp_path / "a.prom").read_text()) for row in family.samples
    ]
    values = {(sample.name, sample.labels.get("state")): sample.value for sample in samples}
    assert (values["dtgrams_last_run_state", "failed"], values["dtgrams_last_run_state", "done"]) == (1, 0)
    assert values["dtgrams_last_success_timestamp_seconds", None] == pytest.approx(success.ended.timestamp(), abs=0.01)
    assert {sample.labels["lake"] for sample in samples} == {folder.url}
    assert len(folder.entries("logs")) == KEPT_RUNS


def test_status_imports_no_heavy_library(folder):
    script = (
        "import sys, dtgrams.cli; dtgrams.cli.main(['status', '--lake', sys.argv[1]]); "
        "sys.exit(str({'pyspark', 'pandas', 'sklearn', 'torch'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", script, folder.url], capture_output=True).stderr == b"set()\n"


@pytest.mark.parametrize(
    ("failures", "jobs", "status"),
    [
        ("parse:1:1", "ingest select translate parse parse count weight evaluate run", 0),
        ("parse:137:9", "ingest select translate parse parse parse", 137),
        ("ingest:2:9", "ingest", 2),
        ("ingest:1:3", "ingest ingest ingest select translate parse count weight evaluate run", 0),
    ],
)
def test_the_nightly_script_keeps_the_order_and_retries(folder, tmp_path, failures, jobs, status):
    """`failures` has a job, the status that it fails with, and how often it does."""
    job, code, times = failures.split(":")
    (tmp_path / "submit").write_text(
        f'test -f "$1" || exit 99; job=$(basename "$1" _job.py); echo $job >> jobs.txt\n'
        f"if [ $job = {job} ] && [ $(grep -c {job} jobs.txt) -le {times} ]; then exit {code}; fi\n"
    )
    path = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
    environment = os.environ | {"SUBMIT": "sh submit", "RETRY_SECONDS": "0", "METRICS": "a.prom", "PATH": path}
    done = subprocess.run([ROOT / "jobs/nightly.sh", folder.url, "a.toml", "dumps"], cwd=tmp_path, env=environment)
    assert (done.returncode, (tmp_path / "jobs.txt").read_text().split()) == (status, jobs.split())
    assert "dtgrams_last_run_state" in (tmp_path / "a.prom").read_text()
