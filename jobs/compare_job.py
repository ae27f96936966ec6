"""`spark-submit jobs/compare_job.py ARGUMENTS` runs `dtgrams compare ARGUMENTS`."""

import sys

from dtgrams.cli import main

if __name__ == "__main__":
    main(["compare", *sys.argv[1:]])
