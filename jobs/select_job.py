"""`spark-submit jobs/select_job.py ARGUMENTS` runs `dtgrams select ARGUMENTS`."""

import sys

from dtgrams.cli import main

if __name__ == "__main__":
    main(["select", *sys.argv[1:]])
