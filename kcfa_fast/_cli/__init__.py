"""The ``kcfa-fast`` command."""

import signal
from collections.abc import Sequence

from ._arguments import parse
from ._report import CommandError, say

__all__ = ["main"]

_CLI_EXTRA = {"pyvips", "tifffile", "imagecodecs", "PIL", "tqdm"}
_INTERRUPTED = 128 + signal.SIGINT  # the status that shells give Ctrl-C


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    try:
        arguments = parse(argv)
        from ._run import run  # here, so that --help and --version work without the extra

        return run(arguments)
    except CommandError as error:
        say(str(error))
        return 1
    except ModuleNotFoundError as error:
        if error.name not in _CLI_EXTRA:
            raise
        say(f"{error.name} is not installed; the command needs: pip install 'kcfa-fast[cli]'")
        return 1
    except KeyboardInterrupt:
        say("interrupted")
        return _INTERRUPTED
