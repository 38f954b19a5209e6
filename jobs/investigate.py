"""spark-submit jobs/investigate.py ARGS is rsbe investigate ARGS."""

import sys

from rsbe.cli import main

sys.exit(main(["investigate", *sys.argv[1:]]))
