"""The floor of any Spark program: start a session as the `dtgrams` command does, and read the Delta table at a path."""

import sys

from dtgrams.cli.session import start_spark
from dtgrams.config import SparkSettings

if __name__ == "__main__":
    start_spark(SparkSettings()).read.load(sys.argv[1], "delta").collect()
