"""`spark-submit jobs/weight_job.py ARGUMENTS` runs `dtgrams weight ARGUMENTS`."""

import sys

from dtgrams.cli import main

if __name__ == "__main__":
    main(["weight", *sys.argv[1:]])
