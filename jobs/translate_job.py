"""`spark-submit jobs/translate_job.py ARGUMENTS` runs `dtgrams translate ARGUMENTS`."""

import sys

from dtgrams.cli import main

if __name__ == "__main__":
    main(["translate", *sys.argv[1:]])
