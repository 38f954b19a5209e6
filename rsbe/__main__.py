import sys

from rsbe.cli import main

sys.exit(main())
