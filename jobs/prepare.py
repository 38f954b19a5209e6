"""spark-submit jobs/prepare.py ARGS is rsbe prepare ARGS."""

import sys

from rsbe.cli import main

sys.exit(main(["prepare", *sys.argv[1:]]))
