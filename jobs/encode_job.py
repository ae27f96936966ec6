"""`spark-submit jobs/encode_job.py ARGUMENTS` runs `dtgrams encode ARGUMENTS`."""

import sys

from dtgrams.cli import main

if __name__ == "__main__":
    main(["encode", *sys.argv[1:]])
