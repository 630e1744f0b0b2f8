"""``python -m kcfa_fast`` is the ``kcfa-fast`` command."""

import sys

from kcfa_fast._cli import main

if __name__ == "__main__":
    sys.exit(main())
