"""`spark-submit jobs/report_job.py ARGUMENTS` runs `dtgrams report ARGUMENTS`."""

import sys

from dtgrams.cli import main

if __name__ == "__main__":
    main(["report", *sys.argv[1:]])
