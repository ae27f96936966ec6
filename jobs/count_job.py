"""`spark-submit jobs/count_job.py ARGUMENTS` runs `dtgrams count ARGUMENTS`."""

import sys

from dtgrams.cli import main

if __name__ == "__main__":
    main(["count", *sys.argv[1:]])
