"""`spark-submit jobs/run_job.py ARGUMENTS` runs `dtgrams run ARGUMENTS`."""

import sys

from dtgrams.cli import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
