"""spark-submit jobs/evaluate.py ARGS is rsbe evaluate ARGS."""

import sys

from rsbe.cli import main

sys.exit(main(["evaluate", *sys.argv[1:]]))
