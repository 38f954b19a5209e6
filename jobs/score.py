"""spark-submit jobs/score.py ARGS is rsbe score ARGS."""

import sys

from rsbe.cli import main

sys.exit(main(["score", *sys.argv[1:]]))
