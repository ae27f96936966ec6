"""`spark-submit jobs/attribute_job.py ARGUMENTS` runs `dtgrams attribute --spark ARGUMENTS`."""

import sys

from dtgrams.cli import main

if __name__ == "__main__":
    main(["attribute", "--spark", *sys.argv[1:]])
