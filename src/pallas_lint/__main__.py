"""`python -m pallas_lint`."""

import sys

from pallas_lint.frontends.cli import main

if __name__ == "__main__":
    sys.exit(main())
