"""`python -m builder` is `clip-book`."""

import sys

from builder.cli import main

sys.exit(main())
