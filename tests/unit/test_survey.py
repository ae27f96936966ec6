"""The survey in `make bench` has a case for all that users can call, and spark-submit gets the command's settings."""

from pathlib import Path

import dtgrams
from benchmarks.speed.survey import commands, functions, jobs, spark_functions
from dtgrams.cli.arguments import argument_parser
from dtgrams.cli.spark_conf import JAVA_OPTIONS

ROOT = Path(__file__).parents[2]


def test_every_command_is_timed():
    [subcommands] = [action.choices for action in argument_parser()._actions if action.dest == "command"]
    timed = {command.split()[0] for command in [*commands.COMMANDS, *jobs.COMMANDS]}
    assert set(subcommands) - timed == {"translate"}


def test_every_function_and_estimator_is_timed():
    records = {"Document", "DtgramsError", "Problem", "Study", "AuthorAttributorModel"}
    assert {*dtgrams.__all__, *dtgrams.spark.__all__} - {*functions.CASES, *spark_functions.CASES} == records


def test_spark_submit_on_a_laptop_gets_the_commands_java_options():
    assert JAVA_OPTIONS in (ROOT / "conf/laptop.conf").read_text()
