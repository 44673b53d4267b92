"""`python -m lucretius.run`, which is `lucretius run`."""

import sys

from lucretius.commands.cli import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
