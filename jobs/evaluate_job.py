"""`spark-submit jobs/evaluate_job.py ARGUMENTS` runs `dtgrams evaluate ARGUMENTS`."""

import sys

from dtgrams.cli import main

if __name__ == "__main__":
    main(["evaluate", *sys.argv[1:]])
