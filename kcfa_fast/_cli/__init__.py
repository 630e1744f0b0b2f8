"""The ``kcfa-fast`` command."""

import signal
from collections.abc import Sequence

from .arguments import parse
from .report import CommandError, print_message

__all__ = ["main"]

_CLI_EXTRA = {"pyvips", "tifffile", "imagecodecs", "PIL", "pillow_heif", "netpbmfile", "rasterio", "tqdm"}
_INTERRUPTED = 128 + signal.SIGINT  # the status that shells give Ctrl-C


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    try:
        arguments = parse(argv)
        from .run import run  # here, so that --help and --version work without the extra

        return run(arguments)
    except CommandError as error:
        print_message(str(error))
        return 1
    except ModuleNotFoundError as error:
        if error.name not in {*_CLI_EXTRA, "av"}:
            raise
        user, extra = ("a video", "video") if error.name == "av" else ("the command", "cli")
        print_message(f"{error.name} is not installed; {user} needs: pip install 'kcfa-fast[{extra}]'")
        return 1
    except KeyboardInterrupt:
        print_message("interrupted")
        return _INTERRUPTED
