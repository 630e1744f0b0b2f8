"""One-line messages that name the file and the cause."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class CommandError(Exception):
    """A failure whose message is ready for the user."""


def say(message: str) -> None:
    """Print one line on standard error, over the progress bar if there is one."""
    erase_line = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(f"{erase_line}kcfa-fast: {' '.join(message.splitlines())}\n", end="", file=sys.stderr)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turn the errors that bad input causes into a `CommandError` that names ``path``."""
    try:
        yield
    except OSError as error:
        raise CommandError(f"{path}: {error.strerror or error}") from error
    except (ValueError, TypeError) as error:
        raise CommandError(f"{path}: {error}") from error
    except MemoryError as error:
        raise CommandError(f"{path}: not enough memory") from error
