"""Real servers and commands, on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pyspark

SPARK = Path(pyspark.__file__).parent
DTGRAMS = (sys.executable, "-m", "dtgrams")
# These spare a JVM work that tiny tables never repay: parallel garbage collection, and checking Spark's own classes.
LEAN_JVM_OPTIONS = (
    "-XX:+UseSerialGC -XX:MetaspaceSize=512m -XX:ReservedCodeCacheSize=512m "
    "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote "
    # Only Linux has the second option.
    "-XX:+IgnoreUnrecognizedVMOptions -XX:+UseTransparentHugePages"
)
# On tiny tables, compiling a query and planning it adaptively cost more than running it. `make demo` and the tests of
# Spark 3.5's command run with Spark's defaults.
TINY_TABLE_CONF = {
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.ui.explainMode": "simple",
    "spark.buffer.pageSize": "1m",
}
# A command's JVM is too short-lived to repay the optimising compiler.
COMMAND_JVM_OPTIONS = f"{LEAN_JVM_OPTIONS} -XX:TieredStopAtLevel=1"
# Only a hung test waits this long.
PATIENCE_SECONDS = 600


def environment(**changes):
    """Without what the tests' own Spark session has left in this process."""
    inherited = {
        key: value for key, value in os.environ.items() if not key.startswith(("SPARK_", "PYSPARK_", "PYTHONPATH"))
    }
    # Spark takes its settings from Java's system properties too.
    properties = " ".join(f"-D{key}={value}" for key, value in TINY_TABLE_CONF.items())
    spark = {
        "SPARK_HOME": SPARK,
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_DRIVER_MEMORY": "1g",
        "JAVA_TOOL_OPTIONS": f"{COMMAND_JVM_OPTIONS} {properties}",
    }
    return {key: str(value) for key, value in (inherited | spark | changes).items()}


@contextmanager
def running(*command, log, **changes):
    """In a process group of its own, all of which is killed at the end."""
    with log.open("w") as file:
        options = {"stdout": file, "stderr": subprocess.STDOUT, "stdin": subprocess.DEVNULL, "cwd": log.parent}
        process = subprocess.Popen(
            list(map(str, command)), env=environment(**changes), start_new_session=True, **options
        )
    try:
        yield process
    finally:
        kill(process)


def kill(process):
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def finish(process, log):
    assert process.wait(PATIENCE_SECONDS) == 0, log.read_text()[-5_000:]
    return log.read_text()


def wait_for(condition, process, log):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert (process is None or process.poll() is None) and time.monotonic() < deadline, log.read_text()[-5_000:]
        time.sleep(0.02)
    return found


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
