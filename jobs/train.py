"""spark-submit jobs/train.py ARGS is rsbe train ARGS."""

import sys

from rsbe.cli import main

sys.exit(main(["train", *sys.argv[1:]]))
