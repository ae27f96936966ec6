"""`spark-submit jobs/remove_job.py ARGUMENTS` runs `dtgrams remove ARGUMENTS`."""

import sys

from dtgrams.cli import main

if __name__ == "__main__":
    main(["remove", *sys.argv[1:]])
