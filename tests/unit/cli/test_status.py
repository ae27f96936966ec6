"""`dtgrams status` with its check and its metrics, and the script for a scheduler. None of them needs Java."""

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
    # The quotes test that the name is escaped in the metrics.
    lake_folder = Folder(str(tmp_path / 'a "lake"'))
    with Lock(lake_folder) as lock, Journal(lock, "run"):
        pass
    return lake_folder


def last_run(dtgrams, folder):
    return json.loads(dtgrams("status", "--lake", folder.url, "--json").out)["last_run"]


@pytest.mark.parametrize(("wrong_argument", "status"), [("RC_*.zst", 1), ("--set=no.such=1", 2)])
def test_a_wrong_call_is_a_failed_run_with_its_error_and_log(folder, dtgrams, wrong_argument, status):
    assert dtgrams("status", "--lake", folder.url, "--check").status == 0
    result = dtgrams("run", wrong_argument, "--lake", folder.url)
    run = last_run(dtgrams, folder)
    assert result.status == status
    assert run["state"] == "failed"
    assert result.err == f"dtgrams: {run['error']}\n"
    assert run["started"] <= run["ended"]
    assert run["error"] in folder.read(f"logs/{run['id']}.log").decode()
    check = dtgrams("status", "--lake", folder.url, "--check")
    assert check.status == 1 and run["error"] in check.err
    assert run["started"][:10] in check.out


def test_a_run_is_running_while_it_lives_and_killed_once_it_does_not(folder, dtgrams):
    script = (
        "import sys\n"
        "from dtgrams.lake.files.folder import Folder\n"
        "from dtgrams.lake.files.journal import Journal\n"
        "from dtgrams.lake.files.lock import Lock\n"
        "with Lock(Folder(sys.argv[1])) as lock, Journal(lock, 'run'): print(flush=True); input()"
    )
    command = [sys.executable, "-c", script, folder.url]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        run = last_run(dtgrams, folder)
        assert (run["state"], run["ended"]) == ("running", None)
        assert dtgrams("status", "--lake", folder.url, "--check").status == 0
        process.kill()
    # That another command holds the lock must not make the killed run look alive.
    with Lock(folder):
        assert last_run(dtgrams, folder)["state"] == "killed"
    assert dtgrams("status", "--lake", folder.url, "--check").status == 1


@pytest.mark.parametrize(("max_age", "status"), [(29, 1), (31, 0), (-1, 2)])
def test_the_check_fails_for_a_run_that_is_too_old(folder, dtgrams, max_age, status):
    [run] = folder.state().runs
    folder.update(runs=[replace(run, ended=run.ended - timedelta(hours=30))])
    assert dtgrams("status", "--lake", folder.url, "--check", "--max-age", max_age).status == status


def test_the_metrics_keep_the_last_success_through_many_failures(folder, dtgrams, tmp_path):
    [success] = folder.state().runs
    for _ in range(KEPT_RUNS + 1):
        with suppress(ZeroDivisionError), Lock(folder) as lock, Journal(lock, "run"):
            raise ZeroDivisionError
    assert dtgrams("status", "--lake", folder.url, "--metrics", tmp_path / "a.prom") == (0, "", "")
    families = text_string_to_metric_families((tmp_path / "a.prom").read_text())
    samples = [sample for family in families for sample in family.samples]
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
    ("failing_job", "its_status", "failures", "submitted_jobs", "status"),
    [
        ("parse", 1, 1, "ingest select translate parse parse count weight encode evaluate run", 0),
        ("parse", 137, 9, "ingest select translate parse parse parse", 137),
        ("ingest", 2, 9, "ingest", 2),
        ("ingest", 1, 3, "ingest ingest ingest select translate parse count weight encode evaluate run", 0),
    ],
)
def test_the_nightly_script_keeps_the_order_and_retries(
    folder, tmp_path, failing_job, its_status, failures, submitted_jobs, status
):
    # This stands in for spark-submit. It notes each job, and fails the first few attempts of one.
    (tmp_path / "submit").write_text(
        'test -f "$1" || exit 99\n'
        'job=$(basename "$1" _job.py)\n'
        "echo $job >> jobs.txt\n"
        f"if [ $job = {failing_job} ] && [ $(grep -c $job jobs.txt) -le {failures} ]; then exit {its_status}; fi\n"
    )
    path = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
    environment = os.environ | {"SUBMIT": "sh submit", "RETRY_SECONDS": "0", "METRICS": "a.prom", "PATH": path}
    result = subprocess.run([ROOT / "jobs/nightly.sh", folder.url, "a.toml", "dumps"], cwd=tmp_path, env=environment)
    assert result.returncode == status
    assert (tmp_path / "jobs.txt").read_text().split() == submitted_jobs.split()
    assert "dtgrams_last_run_state" in (tmp_path / "a.prom").read_text()
