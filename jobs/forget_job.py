"""`spark-submit jobs/forget_job.py ARGUMENTS` runs `dtgrams forget ARGUMENTS`."""

import sys

from dtgrams.cli import main

if __name__ == "__main__":
    main(["forget", *sys.argv[1:]])
