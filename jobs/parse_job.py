"""`spark-submit jobs/parse_job.py ARGUMENTS` runs `dtgrams parse ARGUMENTS`."""

import sys

from dtgrams.cli import main

if __name__ == "__main__":
    main(["parse", *sys.argv[1:]])
