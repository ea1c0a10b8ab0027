"""Runs `canon` with other weights, such as those from a fit that left a suite's documents out.

python benchmarks/clauses/with_weights.py FOLDER ask DOCS --questions FILE --json
"""

import sys
from pathlib import Path

from canon.interfaces.cli.main import invoke
from canon.reason.clauses import weights

if __name__ == "__main__":
    weights.FOLDER = Path(sys.argv[1])
    sys.exit(invoke(sys.argv[2:]))
