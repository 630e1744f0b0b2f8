"""One-line messages that name the file and the cause."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class CommandError(Exception):
    """A failure whose message is ready for the user."""


def print_message(message: str) -> None:
    """Print one line on standard error, over the progress bar if there is one."""
    erase_line = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(f"{erase_line}kcfa-fast: {printable(message)}\n", end="", file=sys.stderr)


def printable(text: str) -> str:
    """With escapes for control characters, and for the bytes of a file's name that are not text."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


@contextmanager
def errors_for(path: Path) -> Iterator[None]:
    """Turn errors into a `CommandError` that names ``path``. Decoders raise every kind on a bad file."""
    try:
        yield
    except CommandError, ModuleNotFoundError:
        raise
    except MemoryError as error:
        raise CommandError(f"{path}: not enough memory") from error
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise CommandError(f"{path}: {' '.join(cause.split())}") from error
