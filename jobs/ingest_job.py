"""`spark-submit jobs/ingest_job.py ARGUMENTS` runs `dtgrams ingest ARGUMENTS`."""

import sys

from dtgrams.cli import main

if __name__ == "__main__":
    main(["ingest", *sys.argv[1:]])
